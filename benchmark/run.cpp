#include "benchmark/run.h"

#include <algorithm>
#include <stdexcept>

#include "benchmark/contenders.h"
#include "benchmark/measure.h"

namespace pinfeed::bench {

Report run_throughput(const Settings& settings, const Dataset& dataset,
                      std::vector<Contender> contenders, const std::function<void()>& after_batch) {
  if (settings.compare) {  // so that the first row does not alone pay for a cold page cache
    Sample sample;
    for (std::size_t i = 0; i < dataset.files(); ++i) dataset.preload(i, sample);
  }
  if (settings.runs("basic") && settings.train.empty()) {
    if (settings.compares_with("libjpeg-turbo")) {
      contenders.push_back(libjpeg_contender(dataset, settings));
    }
    if (settings.compares_with("bare-read") && !Device::open(settings.device).is_host()) {
      contenders.push_back(bare_read_contender(dataset, settings));
    }
    if (settings.compares_with("nvjpeg-hardware") && &nvjpeg_contender != nullptr) {
      if (const auto nvjpeg = nvjpeg_contender(dataset, settings)) contenders.push_back(*nvjpeg);
    }
  } else if (settings.compares_with("libjpeg-turbo")) {
    contenders.push_back(absent("libjpeg-turbo", "it runs only --recipe basic, without --train"));
  }
  std::ranges::stable_sort(contenders, {}, [](const Contender& each) {
    return std::ranges::find(recipe_names(), each.recipe);
  });
  return throughput_report(settings, dataset.files(), measure(contenders, settings, after_batch));
}

Report run_ring(Settings settings) {
  const Device device = Device::open(settings.device);
  if (device.info().kind != DeviceKind::opencl) {
    throw std::invalid_argument("--ring measures transfers to an OpenCL device, which '" +
                                device.info().id + "' is not; try --device opencl");
  }
  const Transfer asked = settings.loader_options().transfer;
  if (asked == Transfer::svm) throw std::invalid_argument("--ring: svm has no transfer to time");
  std::vector<Contender> contenders{pinned_copy_contender(device, settings.depth)};
  for (const Transfer transfer :
       asked == Transfer::automatic ? device.info().transfers : std::vector{asked}) {
    if (transfer == Transfer::svm) continue;
    contenders.push_back(ring_contender(device, transfer, settings.depth));
  }
  settings.threads = {1};
  return ring_report(settings, measure(contenders, settings));
}

}  // namespace pinfeed::bench
