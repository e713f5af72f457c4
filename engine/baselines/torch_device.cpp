#include "engine/baselines/allocator.h"
#include "engine/baselines/baselines.h"
#include "engine/baselines/tensors.h"
#include "engine/baselines/version.h"
#include "support/errors.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/GradMode.h>
#include <torch/version.h>

namespace gnnscope {
namespace {

struct TensorStorage final : Buffer::Storage {
    at::Tensor tensor;
};

Buffer wrapped(Device& device, const at::Tensor& tensor)
{
    if (!tensor.defined()) {
        return {};
    }
    auto storage = std::make_shared<TensorStorage>();
    storage->device = device.shared_from_this();
    storage->matrix = {tensor.data_ptr<float>(), tensor.dim() < 2 ? 1 : tensor.size(0),
                       tensor.dim() == 0 ? 1 : tensor.size(-1)};
    storage->tensor = tensor;
    return Buffer(std::move(storage));
}

class TorchDevice final : public Device {
public:
    TorchDevice(bool onGpu, bool reuse) : Device(reuse, nullptr), m_onGpu(onGpu) {}

    bool isGpu() const override { return m_onGpu; }

    void wait() const override
    {
        if (m_onGpu) {
            at::accelerator::synchronizeDevice(0);
        }
    }

    std::unique_ptr<Scope> enter() override { return std::make_unique<Entered>(*this); }

    Buffer allocate(std::int64_t rows, std::int64_t columns) override
    {
        return wrapped(*this, at::empty({rows, columns}, at::device(m_onGpu ? at::kCUDA : at::kCPU).dtype(at::kFloat)));
    }

    Buffer filled(std::int64_t rows, std::int64_t columns, const std::function<void(float*)>& fill) override
    {
        const at::Tensor tensor = at::empty({rows, columns}, at::kFloat);
        fill(tensor.data_ptr<float>());
        return wrapped(*this, placed(tensor));
    }

    Buffer parameter(std::span<const float> numbers, const ParameterShape& shape, bool trained) override
    {
        at::Tensor tensor = toTensor<float>(numbers);
        using enum ParameterShape::Role;
        if (shape.role == Weight || shape.role == Matrix || shape.role == Table) {
            tensor = tensor.view({shape.rows, shape.columns}).detach();
        }
        return wrapped(*this, tensor.requires_grad_(trained));
    }

    void overwrite(const Buffer& buffer, std::span<const float> numbers) override
    {
        const at::Tensor& tensor = tensorOf(buffer);
        tensor.detach().copy_(at::from_blob(const_cast<float*>(numbers.data()), tensor.sizes()));
    }

    Buffer onHost(const Buffer& buffer) override
    {
        return wrapped(*this, tensorOf(buffer).detach().cpu().contiguous());
    }

    Buffer slice(const Buffer& buffer, std::int64_t firstRow, std::int64_t rows) override
    {
        return wrapped(*this, tensorOf(buffer).narrow(0, firstRow, rows));
    }

    std::int64_t liveBytes() override
    {
        followGpuMemory(enteredDevice() == this);
        return Device::liveBytes();
    }

    /// The host's tensor itself, or a copy on the GPU.
    at::Tensor placed(const at::Tensor& onHost)
    {
        if (!m_onGpu) {
            return onHost;
        }
        const at::Tensor tensor = at::empty(onHost.sizes(), onHost.options().device(at::kCUDA));
        upload(static_cast<std::int64_t>(onHost.nbytes()), [&] { tensor.copy_(onHost); });
        return tensor;
    }

private:
    /// Autograd records nothing in it until a runner says so.
    class Entered final : public Scope {
    public:
        explicit Entered(TorchDevice& device) : m_before(switchTo(&device)) {}
        // NOLINTNEXTLINE(bugprone-exception-escape): it throws only without a GPU, which was required before
        ~Entered() override { switchTo(m_before); }
        Entered(const Entered&) = delete;
        Entered& operator=(const Entered&) = delete;

    private:
        static TorchDevice* switchTo(TorchDevice* device)
        {
            auto* left = static_cast<TorchDevice*>(routeAllocationsTo(device));
            if (left != device && left != nullptr) {
                left->followGpuMemory(true);
            }
            if (left != device && device != nullptr) {
                device->followGpuMemory(false);
            }
            return left;
        }

        TorchDevice* m_before;
        c10::AutoGradMode m_recording{false};
    };

    /// libtorch's GPU allocator cannot be replaced, so its counts are read instead. `own` says whether what changed
    /// since the last reading was this device's doing.
    void followGpuMemory(bool own)
    {
        if (!m_onGpu) {
            return;
        }
        const auto held = at::accelerator::getDeviceStats(0).allocated_bytes.front();
        at::accelerator::resetPeakStats(0);
        const std::int64_t before = std::exchange(m_gpuBytes, held.current);
        if (own) {
            arena().countElsewhere(held.current - before, held.peak - before);
        }
    }

    bool m_onGpu;
    std::int64_t m_gpuBytes = 0; ///< that all tensors of the process held at the last reading
};

TorchDevice& entered()
{
    if (enteredDevice() == nullptr) {
        throw std::logic_error("a baseline ran without entering its device");
    }
    return static_cast<TorchDevice&>(*enteredDevice());
}

} // namespace

void requireTorchGpu()
{
    if (!at::hasCUDA()) {
        throw InputError("no GPU was found by libtorch. Its baselines need a build against a PyTorch that has CUDA: "
                         "scripts/gpu sets that up");
    }
    at::globalContext().lazyInitDevice(at::kCUDA);
}

std::shared_ptr<Device> makeTorchDevice(bool onGpu, bool reuse)
{
    return std::make_shared<TorchDevice>(onGpu, reuse);
}

std::string libtorchVersion()
{
    return TORCH_VERSION;
}

at::Tensor onEnteredDevice(const at::Tensor& onHost)
{
    return entered().placed(onHost);
}

const at::Tensor& tensorOf(const Buffer& buffer)
{
    static const at::Tensor undefined;
    const Buffer::Storage* storage = buffer.storage();
    if (storage == nullptr) {
        return undefined;
    }
    // Cheaper than a dynamic_cast, which a baseline on a small graph would feel.
    if (typeid(*storage) != typeid(TensorStorage)) {
        throw std::logic_error("a baseline was given a buffer that is no tensor");
    }
    return static_cast<const TensorStorage*>(storage)->tensor;
}

Buffer bufferOf(const at::Tensor& tensor)
{
    return wrapped(entered(), tensor);
}

Tensors tensorsOf(const Buffers& buffers)
{
    Tensors tensors;
    std::ranges::transform(buffers, std::back_inserter(tensors), tensorOf);
    return tensors;
}

} // namespace gnnscope
