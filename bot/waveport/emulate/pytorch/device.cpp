// A "cuda" device for PyTorch. Its memory is the emulator's, and ATen's CPU kernels work on it in
// place. An operator of an extension gets no such help: it runs the extension's own kernels.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

// Declared here, so that this file is compiled once whatever becomes of the emulator's headers.
extern "C" void* waveport_allocate(size_t bytes);
extern "C" void waveport_release(void* memory);

namespace {

using at::Tensor;
using c10::Device;
using c10::DeviceIndex;
using c10::DispatchKey;
using c10::IValue;
using c10::Stream;

const Device gpu(c10::kCUDA, 0);

struct Allocator : c10::Allocator {
  const Device device;
  explicit Allocator(Device device) : device(device) {}

  c10::DataPtr allocate(size_t bytes) override {
    void* memory = waveport_allocate(bytes);
    TORCH_CHECK_WITH(OutOfMemoryError, memory || !bytes, "CUDA out of memory");
    return {memory, memory, waveport_release, device};
  }
  c10::DeleterFnPtr raw_deleter() const override { return waveport_release; }
  void copy_data(void* to, const void* from, size_t bytes) const override { memcpy(to, from, bytes); }
};
// A kernel may use pinned memory, so that is the emulator's too.
Allocator allocator(gpu), pinned_allocator(Device(c10::kCPU));

struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  static Stream stream() { return Stream(Stream::DEFAULT, gpu); }

  Device exchangeDevice(Device) const override { return gpu; }
  Device getDevice() const override { return gpu; }
  Stream getStream(Device) const noexcept override { return stream(); }
  Stream getDefaultStream(Device) const override { return stream(); }
  Stream getNewStream(Device, int) const override { return stream(); }
  Stream exchangeStream(Stream) const noexcept override { return stream(); }
  void record(void**, const Stream&, DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeDevice(DeviceIndex) const override {}
} guard;

struct Hooks : at::CUDAHooksInterface {
  Hooks(at::CUDAHooksArgs) {}

  void init() const override {}
  bool hasCUDA() const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  int getNumGPUs() const override { return 1; }
  DeviceIndex deviceCount() const override { return 1; }
  DeviceIndex current_device() const override { return 0; }
  DeviceIndex getCurrentDevice() const override { return 0; }
  void deviceSynchronize(DeviceIndex) const override {}
  c10::Allocator* getCUDADeviceAllocator() const override { return &allocator; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_allocator; }
  const at::Generator& getDefaultGenerator(DeviceIndex) const override {
    return at::detail::getDefaultCPUGenerator();
  }
  at::Generator getNewGenerator(DeviceIndex) const override { return at::detail::createCPUGenerator(); }
};

// Preferred to the hooks of a build of torch that has its own.
const bool hooked = [] {
  at::CUDAHooksRegistry()->Register(
      "CUDAHooks", [](at::CUDAHooksArgs given) { return std::make_unique<Hooks>(given); },
      c10::REGISTRY_PREFERRED);
  return true;
}();

Tensor with_storage(c10::Storage storage, DispatchKey key, const Tensor& like) {
  Tensor made = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), like.dtype());
  made.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(), like.storage_offset());
  made._set_conj(like.is_conj());
  made._set_neg(like.is_neg());
  return made;
}

c10::Storage copy_to_device(const c10::Storage& host) {
  c10::Storage copy(c10::Storage::use_byte_size_t(), host.nbytes(), &allocator, true);
  if (host.nbytes()) memcpy(copy.mutable_data(), host.data(), host.nbytes());
  return copy;
}

// One call of a CPU kernel on tensors of the device.
class HostCall {
 public:
  IValue to_host(const IValue& value) {
    if (value.isDevice() && value.toDevice().is_cuda()) return Device(c10::kCPU);
    return each_tensor(value, [&](const Tensor& tensor) {
      if (!tensor.is_cuda()) return tensor;
      pairs_.emplace_back(tensor, with_storage(alias(tensor.storage()), DispatchKey::CPU, tensor));
      return pairs_.back().second;
    });
  }

  // The kernel may have resized an `out` argument.
  void keep_changes() {
    for (auto& [device, host] : pairs_) {
      auto* own = device.unsafeGetTensorImpl();
      if (host.storage().data() != device.storage().data())
        own->set_storage_keep_dtype(copy_to_device(host.storage()));
      if (host.sizes() != device.sizes() || host.strides() != device.strides())
        own->set_sizes_and_strides(host.sizes(), host.strides(), host.storage_offset());
    }
  }

  IValue to_device(const IValue& value) {
    return each_tensor(value, [&](const Tensor& tensor) {
      for (auto& [device, host] : pairs_)
        if (host.is_same(tensor)) return device;
      if (!tensor.is_cpu() || !tensor.has_storage()) return tensor;
      return with_storage(copy_to_device(tensor.storage()), DispatchKey::CUDA, tensor);
    });
  }

 private:
  // One for each storage, so that the kernel sees which arguments overlap.
  c10::Storage alias(const c10::Storage& storage) {
    for (auto& [device, host] : pairs_)
      if (device.storage().is_alias_of(storage)) return host.storage();
    c10::DataPtr memory(const_cast<void*>(storage.data()), Device(c10::kCPU));
    return {c10::Storage::use_byte_size_t(), storage.nbytes(), std::move(memory),
            c10::GetCPUAllocator(), true};
  }

  template <class Change> static IValue each_tensor(const IValue& value, Change change) {
    if (value.isTensor() && value.toTensor().defined()) return change(value.toTensor());
    if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
    auto list = value.toList().copy();
    for (size_t index = 0; index < list.size(); ++index)
      list.set(index, each_tensor(list.get(index), change));
    return list;
  }

  std::vector<std::pair<Tensor, Tensor>> pairs_;
};

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto& schema = op.schema();
  HostCall call;
  const size_t first = stack->size() - schema.arguments().size();
  const torch::jit::Stack given(stack->begin() + first, stack->end());
  for (size_t at = first; at < stack->size(); ++at) (*stack)[at] = call.to_host((*stack)[at]);
  try {
    op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), stack);
  } catch (c10::Error& error) {
    error.add_context(schema.name() + " ran on the CPU");  // pytest_plugin.py looks for this
    throw;
  }
  call.keep_changes();
  for (size_t at = first; at < stack->size(); ++at) {
    IValue& result = (*stack)[at];
    auto is_it = [&](const IValue& argument) { return result.isTensor() && argument.isSameIdentity(result); };
    if (std::none_of(given.begin(), given.end(), is_it)) result = call.to_device(result);
  }
}

// A view or a change of shape reads no element, so the CPU's kernel serves as it is.
void run_as_it_is(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), stack);
}

bool touches_no_element(const c10::FunctionSchema& schema) {
  const auto* aliased = schema.returns().empty() ? nullptr : schema.returns()[0].alias_info();
  return (aliased && !aliased->isWrite()) || schema.name() == "aten::resize_" ||
         schema.name() == "aten::is_set_to" ||
         (schema.name() == "aten::set_" && !schema.overload_name().empty());
}

template <class T> using Optional = std::optional<T>;

Tensor empty(c10::IntArrayRef sizes, Optional<c10::ScalarType> type, Optional<c10::Layout>,
             Optional<Device>, Optional<bool>, Optional<c10::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &allocator, c10::DispatchKeySet(DispatchKey::CUDA),
                                   c10::dtype_or_default(type), format);
}

Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, Optional<c10::ScalarType> type,
                     Optional<c10::Layout>, Optional<Device>, Optional<bool>) {
  return at::detail::empty_strided_generic(sizes, strides, &allocator,
                                           c10::DispatchKeySet(DispatchKey::CUDA),
                                           c10::dtype_or_default(type));
}

template <void kernel(const c10::OperatorHandle&, torch::jit::Stack*)> auto boxed() {
  return torch::CppFunction::makeFromBoxedFunction<kernel>();
}

}  // namespace

extern "C" void waveport_register_device() {
  c10::SetAllocator(c10::kCUDA, &allocator, 255);
  c10::impl::DeviceGuardImplRegistrar(c10::kCUDA, &guard);

  struct Silence : c10::WarningHandler {
    void process(const c10::Warning&) override {}
  } silence;  // of kernels that are replaced
  c10::WarningUtils::WarningHandlerGuard quiet(&silence);
  auto& aten = *new torch::Library(torch::Library::IMPL, "aten", DispatchKey::CUDA, __FILE__, __LINE__);
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const auto& name : dispatcher.getAllOpNames()) {
    const auto op = dispatcher.findSchema(name);
    if (!op || name.name.rfind("aten::", 0)) continue;
    // These three are written for any device, and choose a GPU's library inside.
    const bool chooses = name.name == "aten::copy_" || name.name == "aten::convolution" ||
                         name.name == "aten::convolution_backward";
    if (!op->hasKernelForDispatchKey(DispatchKey::CPU) && !(chooses && name.overload_name.empty()))
      continue;
    aten.impl(c10::toString(name).c_str(),
              touches_no_element(op->schema()) ? boxed<run_as_it_is>() : boxed<run_on_host>());
  }
  aten.impl("empty.memory_format", empty);
  aten.impl("empty_strided", empty_strided);
  aten.impl("record_stream", [](Tensor&, Stream) {});
}

// Of the stable ABI, for which a build of torch without CUDA has no answer.
extern "C" int32_t aoti_torch_get_current_cuda_stream(int32_t, void** stream) {
  *stream = nullptr;
  return 0;
}
