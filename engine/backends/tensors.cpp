// The one file that includes autograd's headers, which take long to compile.
#include "engine/backends/tensors.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace gnnscope {
namespace {

struct BackwardPass : torch::CustomClassHolder {
    decltype(Differentiable::backward) run;
    std::vector<std::size_t> definedInputs;
};

struct RecordedOperation : torch::autograd::Function<RecordedOperation> {
    static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList /*definedInputs*/,
                              const Differentiable* operation)
    {
        const auto pass = c10::make_intrusive<BackwardPass>();
        pass->run = operation->backward;
        for (std::size_t input = 0; input < operation->inputs.size(); ++input) {
            if (operation->inputs[input].defined()) {
                pass->definedInputs.push_back(input);
            }
        }
        context->saved_data["pass"] = c10::IValue::make_capsule(pass);

        Tensors saved;
        at::Tensor output = operation->forward(saved);
        context->save_for_backward(std::move(saved));
        return output;
    }

    static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& gradients)
    {
        const auto pass = c10::static_intrusive_pointer_cast<BackwardPass>(context->saved_data["pass"].toCapsule());
        const Tensors all = pass->run(gradients.front().contiguous(), context->get_saved_variables());
        // One for each argument of forward(), the operation included.
        Tensors forArguments(pass->definedInputs.size() + 1);
        std::ranges::transform(pass->definedInputs, forArguments.begin(),
                               [&](std::size_t input) { return all[input]; });
        return forArguments;
    }
};

} // namespace

at::Tensor runRecorded(const Differentiable& operation)
{
    Tensors defined;
    std::ranges::copy_if(operation.inputs, std::back_inserter(defined), &at::Tensor::defined);
    return RecordedOperation::apply(at::TensorList(defined), &operation);
}

Tensors backpropagate(const Loss& loss, const Tensors& parameters)
{
    return torch::autograd::grad({loss.root}, parameters,
                                 loss.rootGradient.defined() ? Tensors{loss.rootGradient} : Tensors{});
}

} // namespace gnnscope
