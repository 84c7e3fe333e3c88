#include "device/kernels/program.h"

#include "core/files/cache.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

std::shared_ptr<const Program> load_or_compile(Backend& backend, const std::string& key,
                                               const std::string& source) {
  if (const std::optional<std::string> binary = cache_load("kernels", key)) {
    try {
      return backend.load(*binary);
    } catch (const DeviceError&) {  // the driver changed without saying so: replace the entry
    }
  }
  std::shared_ptr<const Program> program = backend.compile(source);
  if (const std::string binary = program->binary(); !binary.empty()) {
    cache_store("kernels", key, binary);
  }
  return program;
}

}  // namespace

std::shared_ptr<const BuiltProgram> build_program(const Device& device, std::string_view source) {
  const std::string whole = text(
#include "prelude.inc"
      , source);
  Backend& backend = device.backend();
  const std::lock_guard lock(backend.programs_mutex);
  std::shared_ptr<const BuiltProgram>& built = backend.programs[whole];
  if (!built) {
    const std::string key = text(device.info().name, "\n", device.info().driver, "\n",
                                 backend.compile_options(), "\n", whole);
    built = std::make_shared<BuiltProgram>(BuiltProgram{key, load_or_compile(backend, key, whole)});
  }
  return built;
}

}  // namespace pinfeed::detail
