#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>

#include "benchmark/contenders.h"
#include "benchmark/recipes.h"
#include "benchmark/run.h"

namespace {

using namespace pinfeed::bench;

constexpr int kFailed = 1;
constexpr int kWrongArgument = 2;

std::string check_count(const std::string& word) {
  const bool digits = word.find_first_not_of("0123456789") == std::string::npos;
  if (digits && word.size() < 10 && word.find_first_not_of('0') != std::string::npos) return {};
  return "'" + word + "' is not a whole number from 1 to 999999999";
}

int run(int argc, char** argv) {
  Settings settings;
  std::string data;
  bool ring = false;
  bool json = false;

  CLI::App app("Measures how fast pinfeed turns a folder of images into training batches.");
  app.option_defaults()->always_capture_default();
  const auto add_count = [&](const char* flag, auto& value, const std::string& help) {
    return app.add_option(flag, value, help)->check(check_count);
  };
  auto* data_option = app.add_option("DATA", data, "a folder of images, or of class folders");
  std::string names;
  for (const std::string& name : recipe_names()) names.append(name).append(", ");
  auto* recipe = app.add_option("--recipe", settings.recipes, names + "or all; a,b gives both");
  recipe->delimiter(',')->allow_extra_args(false);
  auto* device = app.add_option("--device", settings.device, "cpu, opencl[:N], cuda[:N] or auto");
  auto* threads = add_count("--threads", settings.threads, "decoder threads; 1,2,4 gives 3 rows");
  threads->delimiter(',')->allow_extra_args(false);
  auto* batch_size = add_count("--batch-size", settings.batch_size, "images in a batch");
  auto* dtype = app.add_option("--dtype", settings.dtype, "uint8, float32, float16 or bfloat16");
  auto* layout = app.add_option("--layout", settings.layout, "nchw, nhwc or channels_last");
  auto* decode = app.add_option("--decode", settings.decode, "auto, host or device");
  app.add_option("--transfer", settings.transfer, "auto, copy, map or svm");
  auto* cache =
      app.add_option("--cache", settings.caches,
                     "memory or device: adds rows with that sample cache; a,b gives both");
  cache->delimiter(',')->allow_extra_args(false)->default_str("");
  add_count("--depth", settings.depth, "ring slots");
  auto* files = add_count("--files", settings.files,
                          "the most files to use (default: all; " + std::to_string(kComparedFiles) +
                              " with --compare)");
  files->default_str("");
  app.add_option("--seconds", settings.seconds, "the least time that a round is timed for");
  add_count("--rounds", settings.rounds, "rounds for each row; figures are their medians");
  auto* compare = app.add_flag(
      "--compare", settings.compare,
      "measure bare libjpeg-turbo too, on a device a bare read, and nvJPEG if built with it");
  app.add_flag("--ring", ring, "measure the ring alone, by default on --device opencl")
      ->excludes(data_option, recipe, threads, batch_size, dtype, layout, decode, cache, files,
                 compare);
  app.add_flag("--json", json, "print JSON instead of tables");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongArgument;
  }
  settings.check();
  const auto print = [&](const Report& report) {
    std::cout << (json ? report.json : report.tables);
  };

  if (ring) {
    if (device->count() == 0) settings.device = "opencl";
    print(run_ring(settings));
    return 0;
  }
  if (data.empty()) throw std::invalid_argument("give DATA, a folder of images, or --ring");
  settings.data = data;
  const auto dataset = std::make_shared<const Dataset>(settings);
  std::vector<Contender> contenders;
  for (const std::string& name : settings.chosen_recipes()) {
    contenders.push_back(loader_contender(dataset, settings, name));
    for (const std::string& tier : settings.caches) {
      contenders.push_back(loader_contender(dataset, settings, name, tier));
    }
  }
  print(run_throughput(settings, *dataset, contenders));
  return 0;
}

int fail(const std::exception& error, int status) {
  std::cerr << "pinfeed-bench: " << error.what() << '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::invalid_argument& error) {
    return fail(error, kWrongArgument);
  } catch (const std::exception& error) {
    return fail(error, kFailed);
  }
}
