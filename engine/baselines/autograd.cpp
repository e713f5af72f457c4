// The one file that includes autograd's headers, which take long to compile.
#include "engine/baselines/autograd.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace gnnscope {
namespace {

struct Passes : torch::CustomClassHolder {
    const std::function<at::Tensor()>* forward = nullptr;
    std::function<at::Tensor(const at::Tensor&)> backward;
};

struct RecordedOperation : torch::autograd::Function<RecordedOperation> {
    static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& /*input*/,
                              const c10::intrusive_ptr<Passes>* passes)
    {
        context->saved_data["passes"] = c10::IValue::make_capsule(*passes);
        return (*(*passes)->forward)();
    }

    static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& gradients)
    {
        const auto passes = c10::static_intrusive_pointer_cast<Passes>(context->saved_data["passes"].toCapsule());
        // One for each argument of forward().
        return {passes->backward(gradients.front().contiguous()), at::Tensor()};
    }
};

class TorchAutograd final : public Autograd {
public:
    void watch(const Buffer& value, std::function<void(const Buffer&)> action) override
    {
        tensorOf(value).register_hook(
            [action = std::move(action)](const at::Tensor& gradient) { action(bufferOf(gradient)); });
    }

    Buffer product(const Buffer& left, const Buffer& right) override
    {
        return bufferOf(tensorOf(left).matmul(tensorOf(right)));
    }

    Buffer mapped(const Buffer& weights, const WeightMap& map, std::int64_t rows) override
    {
        const at::Tensor pieces =
            tensorOf(weights).reshape({-1, map.width}).index_select(0, toTensor<std::int64_t>(map.from));
        return bufferOf(pieces.new_zeros({rows * map.columns / map.width, map.width})
                            .index_add_(0, toTensor<std::int64_t>(map.to), pieces)
                            .view({rows, map.columns}));
    }

    Buffers gradients(const Buffer& loss, const Buffers& parameters) override
    {
        const Tensors tensors = tensorsOf(parameters);
        const Tensors found = torch::autograd::grad({tensorOf(loss)}, tensors, {}, std::nullopt, /*create_graph=*/false,
                                                    /*allow_unused=*/true);
        Buffers gradients(found.size());
        for (std::size_t index = 0; index < found.size(); ++index) {
            gradients[index] =
                bufferOf(found[index].defined() ? found[index] : tensors[index].new_zeros(tensors[index].sizes()));
        }
        return gradients;
    }
};

} // namespace

at::Tensor withBackward(const at::Tensor& input, const std::function<at::Tensor()>& forward,
                        std::function<at::Tensor(const at::Tensor&)> backward)
{
    const auto passes = c10::make_intrusive<Passes>();
    passes->forward = &forward;
    passes->backward = std::move(backward);
    return RecordedOperation::apply(input, &passes);
}

Autograd& torchAutograd()
{
    static TorchAutograd autograd;
    return autograd;
}

} // namespace gnnscope
