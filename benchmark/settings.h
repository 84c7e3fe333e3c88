#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "benchmark/recipes.h"
#include "pinfeed/loader.h"

namespace pinfeed::bench {

/// The default for `files` with `compare`, whose baseline holds them all in memory.
inline constexpr std::size_t kComparedFiles = 4096;

/// The flags of both programs, and their defaults.
struct Settings {
  std::filesystem::path data;
  /// Names from recipe_names(), or "all".
  std::vector<std::string> recipes{"basic"};
  std::string device = "cpu";
  std::vector<std::size_t> threads{default_threads()};
  std::size_t batch_size = 256;
  std::string dtype = "float32";
  std::string layout = "nchw";
  std::string decode = "auto";
  std::string transfer = "auto";
  /// Each of "memory" and "device" adds rows with a sample cache in that tier.
  std::vector<std::string> caches;
  /// The model that consumes the batches, if any. Only Python has models.
  std::string train;
  std::size_t depth = 3;
  /// The most files to use. 0 leaves that to `compare`.
  std::size_t files = 0;
  double seconds = 3;
  std::size_t rounds = 3;
  bool compare = false;
  /// The only contenders that `compare` adds. Empty means all.
  std::vector<std::string> against;

  /// Throws std::invalid_argument with the name of a flag whose value cannot work.
  void check() const;
  /// Each that `recipes` asks for, once, in the order of recipe_names().
  std::vector<std::string> chosen_recipes() const;
  bool runs(const std::string& recipe) const;
  bool compares_with(const std::string& contender) const;
  /// A cache in one tier, with a quarter of the free memory or half of the device's.
  Cache cache_in(const std::string& tier) const;
  /// All but the device and the threads.
  LoaderOptions loader_options() const;
};

}  // namespace pinfeed::bench
