#include "benchmark/settings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace pinfeed::bench {
namespace {

template <class T>
T choose(const std::string& flag, const std::string& word,
         const std::map<std::string, T>& choices) {
  if (const auto found = choices.find(word); found != choices.end()) return found->second;
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : ", ") + choice.first;
  throw std::invalid_argument(flag + " must be one of " + words + ", not '" + word + "'");
}

void require_positive(const std::string& flag, bool positive) {
  if (!positive) throw std::invalid_argument(flag + " must be a positive number");
}

}  // namespace

void Settings::check() const {
  require_positive("--threads", !threads.empty() && std::ranges::min(threads) > 0);
  require_positive("--batch-size", batch_size > 0);
  require_positive("--depth", depth > 0);
  require_positive("--seconds", seconds > 0 && std::isfinite(seconds));
  require_positive("--rounds", rounds > 0);
  loader_options();
  for (const std::string& tier : caches) cache_in(tier);

  std::map<std::string, bool> known{{"all", true}};
  for (const std::string& name : recipe_names()) known.emplace(name, true);
  for (const std::string& name : recipes) choose("--recipe", name, known);
  if (runs("torchvision") && dtype == "uint8") {
    throw std::invalid_argument("--recipe torchvision blends images, which needs a float --dtype");
  }
  if (!train.empty() && chosen_recipes() != std::vector<std::string>{"basic"}) {
    throw std::invalid_argument("--train works only with --recipe basic");
  }
}

std::vector<std::string> Settings::chosen_recipes() const {
  std::vector<std::string> chosen = recipe_names();
  std::erase_if(chosen, [&](const std::string& name) { return !runs(name); });
  return chosen;
}

bool Settings::runs(const std::string& recipe) const {
  return std::ranges::count(recipes, recipe) + std::ranges::count(recipes, "all") > 0;
}

bool Settings::compares_with(const std::string& contender) const {
  return compare && (against.empty() || std::ranges::count(against, contender) > 0);
}

Cache Settings::cache_in(const std::string& tier) const {
  if (!choose<bool>("--cache", tier, {{"memory", false}, {"device", true}}))
    return Cache::automatic();
  const Device opened = Device::open(device);
  if (opened.is_host())
    throw std::invalid_argument("--cache device needs a --device other than cpu");
  return {.device = opened.info().memory_bytes / 2};
}

LoaderOptions Settings::loader_options() const {
  return {
      .batch_size = batch_size,
      .shuffle = true,
      .last_batch = LastBatch::drop,
      .dtype = choose<DType>("--dtype", dtype,
                             {{"uint8", DType::uint8},
                              {"float32", DType::float32},
                              {"float16", DType::float16},
                              {"bfloat16", DType::bfloat16}}),
      .layout = choose<Layout>("--layout", layout,
                               {{"nchw", Layout::nchw},
                                {"nhwc", Layout::nhwc},
                                {"channels_last", Layout::channels_last}}),
      .decode = choose<Decode>(
          "--decode", decode,
          {{"auto", Decode::automatic}, {"host", Decode::host}, {"device", Decode::device}}),
      .transfer = choose<Transfer>("--transfer", transfer,
                                   {{"auto", Transfer::automatic},
                                    {"copy", Transfer::copy},
                                    {"map", Transfer::map},
                                    {"svm", Transfer::svm}}),
      .depth = depth,
  };
}

}  // namespace pinfeed::bench
