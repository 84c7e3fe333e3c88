#include "render/device/view_kernels.h"

#include "core/text.h"

namespace pinfeed::detail {
namespace {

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

ViewKernels::ViewKernels(const BatchSpec& spec, std::size_t view, BufferPool& pool,
                         const Device& queue)
    : format_(spec.formats[view]),
      decodes_to_gray_(spec.gray),
      table_(
          pool.acquire({.bytes = sizeof format_.table + sizeof format_.values, .queue = &queue})),
      program_(build_program(queue, effects_source(spec.views[view].outline.kernels))),
      count_levels_(program_, "count_levels"),
      make_tables_(program_, "make_tables"),
      effects_(program_, "effects"),
      compose_(program_, "compose"),
      clear_padding_(program_, "clear_padding") {
  if (!spec.placement.host_only) {
    resize_.emplace(build_program(queue, kResizeSource), "resize").enable_tuning(spec.tuning, pool);
  }
  effects_.enable_tuning(spec.tuning, pool);
  compose_.enable_tuning(spec.tuning, pool);
  queue.stream().write(table_.memory(), 0, format_.table.data(), sizeof format_.table);
  queue.stream().write(table_.memory(), sizeof format_.table, format_.values.data(),
                       sizeof format_.values);
  queue.finish();
}

void ViewKernels::run(const Device& queue, std::span<const Stage> stages, const PassMemory& memory,
                      const RowTarget& target) {
  const Memory& slot = memory.slot;
  const Written work{memory.work};
  const Written out{target.memory};
  const std::size_t element = target.holds_levels ? 0 : size_of(format_.dtype);  // see store.cl
  const auto launch = [&](Kernel& kernel, WorkList list, const auto&... arguments) {
    if (list.count != 0) kernel.launch(queue, Work::groups(list.count), slot, arguments...);
  };
  for (const Stage& stage : stages) {
    if (resize_) {
      launch(*resize_, stage.resize, memory.scratch, work, table_.memory(), out,
             stage.resize.offset, target.room, target.pitch, format_.channels, element,
             format_.planar(), decodes_to_gray_);
    }
    launch(count_levels_, stage.count_levels, work, stage.count_levels.offset);
    launch(make_tables_, stage.make_tables, work, stage.make_tables.offset);
    launch(effects_, stage.effects, work, table_.memory(), out, stage.effects.offset, target.room,
           target.pitch, format_.channels, element, format_.planar());
  }
}

void ViewKernels::compose(const Device& queue, WorkList rows, const Memory& slot,
                          const Memory& levels, const RowTarget& tensor) {
  compose_.launch(queue, {tensor.room, rows.count}, slot, levels, table_.memory(),
                  Written{tensor.memory}, rows.offset, rows.count, tensor.room, tensor.pitch,
                  format_.channels, size_of(format_.dtype), format_.planar(),
                  static_cast<std::size_t>(format_.dtype));
}

void ViewKernels::clear_padding(const Device& queue, const Memory& slot, WorkList finishes,
                                std::size_t finish_bytes, const RowTarget& tensor) {
  clear_padding_.launch(queue, {tensor.room, finishes.count}, slot, Written{tensor.memory},
                        finishes.offset, finish_bytes, tensor.room, tensor.pitch, format_.channels,
                        size_of(format_.dtype), format_.planar());
}

}  // namespace pinfeed::detail
