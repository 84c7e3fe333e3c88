#include "render/device/device_finisher.h"

#include "core/arithmetic.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

constexpr const char* kFinishSource =
#include "finish.inc"
    ;
constexpr const char* kResizeSource =
#include "resize.inc"
    ;
constexpr const char* kEffectsSource =
#include "effects.inc"
    ;

std::string effects_source(const std::vector<const PixelKernel*>& users) {
  constexpr const char* kParameters = "GLOBAL const int* arguments, Picture image, int x, int y";
  std::string source = kEffectsSource;
  std::string calls;
  for (std::size_t i = 0; i < users.size(); ++i) {
    source += text("#line 1 \"", users[i]->name, "\"\nFUNCTION uint user_", i, "(", kParameters,
                   ")", users[i]->body, "\n");
    calls +=
        text("if (kind == EFFECT_USER + ", i, ") return user_", i, "(arguments, image, x, y);\n");
  }
  return text(source, "FUNCTION uint user_pixel(int kind, ", kParameters, ") {\n", calls,
              "return 0;\n}\n");
}

}  // namespace

DeviceFinisher::DeviceFinisher(const View& view, const OutputFormat& format, Options options,
                               BufferPool& pool, const Device& queue)
    : format_(format),
      decodes_to_gray_(options.decodes_to_gray),
      table_(pool.acquire({.bytes = sizeof format.table + sizeof format.values, .queue = &queue})),
      finish_(build_program(queue, kFinishSource), "finish") {
  finish_.enable_tuning(options.tuning, pool);
  if (options.with_scans) {
    resize_.emplace(build_program(queue, kResizeSource), "resize")
        .enable_tuning(options.tuning, pool);
  }
  if (view.is_staged()) {
    const auto program = build_program(queue, effects_source(view.outline.kernels));
    compose_.emplace(program, "compose").enable_tuning(options.tuning, pool);
    effects_.emplace(program, "effects").enable_tuning(options.tuning, pool);
  }
  queue.stream().write(table_.memory(), 0, format.table.data(), sizeof format.table);
  queue.stream().write(table_.memory(), sizeof format.table, format.values.data(),
                       sizeof format.values);
  queue.finish();
}

void DeviceFinisher::launch(const Device& queue, const FinishInputs& inputs, const ViewLists& lists,
                            Size size, const Tensor& batch) {
  const Memory& slot = inputs.slot;
  const Written tensor{batch.memory(Access::write)};
  const std::size_t tensor_element = size_of(format_.dtype);
  const bool staged = lists.programs.count != 0;
  const Written out = staged ? Written{*inputs.stage} : tensor;
  const std::size_t element = staged ? 0 : tensor_element;  // see output_for in store.cl
  finish_.launch(
      queue,
      {divide_up<std::size_t>(size.area(), kernel::FINISH_PIXELS_PER_ITEM), lists.pixels.count},
      slot, table_.memory(), out, lists.pixels.offset, size.area(), format_.channels, element,
      format_.planar());
  if (resize_ && inputs.planes != nullptr) {
    resize_->launch(queue, Work::groups(lists.tiles.count), slot, *inputs.planes, table_.memory(),
                    out, lists.tiles.offset, size.area(), format_.channels, element,
                    format_.planar(), decodes_to_gray_);
  }
  if (!staged || !effects_ || !compose_) return;
  const WorkList programs = lists.programs;
  effects_->launch(queue, Work::groups(programs.count), slot, out, programs.offset, size.width,
                   size.height);
  compose_->launch(queue, {size.area(), programs.count}, slot, *inputs.stage, table_.memory(),
                   tensor, programs.offset, programs.count, size.width, size.area(),
                   format_.channels, tensor_element, format_.planar(),
                   static_cast<std::size_t>(format_.dtype));
}

}  // namespace pinfeed::detail
