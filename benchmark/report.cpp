#include "benchmark/report.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "benchmark/contenders.h"
#include "benchmark/table.h"

namespace pinfeed::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMebibyte = 1 << 20;

/// A path need not be UTF-8, and JSON must be.
std::string dump(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace);
}

Json throughput_figures(const Round& round) {
  const auto images = static_cast<double>(round.items);
  Json stages = Json::object();
  for (const auto& [stage, seconds] : round.stage_s) stages[stage] = seconds / images;
  return {{"images_per_s", images / round.seconds},
          {"images_per_cpu_s", images / round.cpu_seconds},
          {"first_batch_s", round.first_batch_s},
          {"filling_images_per_s", round.filling_items_per_s},
          {"cached_share", static_cast<double>(round.cache_hits) / images},
          {"fetched_bytes_per_image", static_cast<double>(round.fetched_bytes) / images},
          {"wait_median_s", round.wait_median_s},
          {"wait_p99_s", round.wait_p99_s},
          {"stage_s_per_image", stages},
          {"peak_memory_bytes", round.peak_memory_bytes},
          {"idle_memory_bytes", round.idle_memory_bytes}};
}

Json ring_figures(const Round& round) {
  return {{"gb_per_s", static_cast<double>(round.items) / round.seconds / 1e9}};
}

/// Takes numbers, or objects of them, and gives one of the same shape.
Json median(const std::vector<Json>& values) {
  if (values.front().is_number()) {
    const double middle = quantile({values.begin(), values.end()}, 0.5);
    return values.front().is_number_integer() ? Json(std::llround(middle)) : Json(middle);
  }
  Json medians = Json::object();
  for (const auto& member : values.front().items()) {
    std::vector<Json> column;
    for (const Json& value : values) column.push_back(value.value(member.key(), Json(0)));
    medians[member.key()] = median(column);
  }
  return medians;
}

/// A row's median figures, and its rounds with the counts that their figures come from.
Json result_of(const Row& row, Json (*figures_of)(const Round&), const char* items) {
  Json result{{"name", row.contender.name},
              {"threads", row.threads},
              {"device", row.contender.device},
              {"cpu", Device{}.info().name}};
  std::vector<Json> figures, rounds;
  for (const Round& round : row.rounds) {
    figures.push_back(figures_of(round));
    rounds.push_back({{items, round.items},
                      {"batches", round.batches},
                      {"seconds", round.seconds},
                      {"cpu_seconds", round.cpu_seconds}});
    rounds.back().update(figures.back());
  }
  result.update(median(figures));
  result["rounds"] = rounds;
  return result;
}

std::string hardware(const Json& result) {
  const std::string device = result["device"], cpu = result["cpu"];
  return device == cpu ? cpu : device + " + " + cpu;
}

std::string timing(const Settings& settings) {
  return "Medians of " + std::to_string(settings.rounds) + " x " + dump(settings.seconds) + " s\n";
}

std::string distance_cell(const Json& distance) {
  if (distance.is_null()) return "-";
  return fixed(distance["mean"].get<double>(), 2) + " / " +
         fixed(distance["largest"].get<double>(), 0);
}

/// One line for each name, however many rows it has.
std::string remarks(const Json& entries, const char* key, const std::string& opening) {
  std::string lines;
  for (const Json& entry : entries) {
    const std::string name = entry["name"], remark = entry[key];
    const std::string line = std::string(name).append(opening).append(remark).append("\n");
    if (!remark.empty() && lines.find(line) == std::string::npos) lines += line;
  }
  return lines.empty() ? "" : "\n" + lines;
}

std::string throughput_tables(const Json& results) {
  Table rates({"", "recipe", "threads", "images/s", "pinfeed/this", "images/CPU-s",
               "first batch ms", "wait ms", "p99 ms", "peak MiB", "added MiB", "from Pillow",
               "hardware"});
  Table stages({"", "recipe", "threads", "stage", "us/image", "hardware"});
  Table caches({"", "recipe", "threads", "% from the cache", "images/s while filling", "hardware"});
  bool has_caches = false;
  for (const Json& result : results) {
    const auto figure = [&](const char* key) { return result[key].get<double>(); };
    const double peak = figure("peak_memory_bytes"), idle = figure("idle_memory_bytes");
    const std::string threads = dump(result["threads"]);
    rates.add({result["name"], result["recipe"], threads, fixed(figure("images_per_s"), 0),
               fixed(figure("pinfeed_ratio"), 3), fixed(figure("images_per_cpu_s"), 0),
               fixed(figure("first_batch_s") * 1e3, 0), fixed(figure("wait_median_s") * 1e3, 1),
               fixed(figure("wait_p99_s") * 1e3, 1), fixed(peak / kMebibyte, 0),
               fixed((peak - idle) / kMebibyte, 0), distance_cell(result["levels_from_pillow"]),
               hardware(result)});
    if (result["cached"]) {
      has_caches = true;
      caches.add({result["name"], result["recipe"], threads, fixed(100 * figure("cached_share"), 0),
                  fixed(figure("filling_images_per_s"), 0), hardware(result)});
    }
    for (const auto& stage : result["stage_s_per_image"].items()) {
      stages.add({result["name"], result["recipe"], threads, stage.key(),
                  fixed(stage.value().get<double>() * 1e6, 1), hardware(result)});
    }
  }
  return rates.text() + (has_caches ? "\n" + caches.text() : "") + "\n" + stages.text();
}

}  // namespace

Report throughput_report(const Settings& settings, std::size_t files,
                         const std::vector<Row>& rows) {
  Json results = Json::array(), left_out = Json::array();
  std::map<std::pair<std::string, std::size_t>, double> first_rates;  // by recipe and threads
  for (const Row& row : rows) {
    const Contender& each = row.contender;
    if (!each.left_out.empty()) {
      left_out.push_back(
          {{"name", each.name}, {"threads", row.threads}, {"reason", each.left_out}});
      continue;
    }
    Json result = result_of(row, throughput_figures, "images");
    const double rate = result["images_per_s"];
    const double own = first_rates.try_emplace({each.recipe, row.threads}, rate).first->second;
    result["recipe"] = each.recipe;
    result["cached"] = each.filling_items != 0;
    result["pinfeed_ratio"] = own / rate;
    result["levels_from_pillow"] =
        each.distance ? Json{{"mean", each.distance->mean}, {"largest", each.distance->largest}}
                      : Json();
    result["note"] = each.note;
    results.push_back(result);
  }
  const Json train = settings.train.empty() ? Json() : Json(settings.train);
  const Json used{
      {"data", settings.data.string()},    {"files", files},          {"device", settings.device},
      {"batch_size", settings.batch_size}, {"dtype", settings.dtype}, {"layout", settings.layout},
      {"transfer", settings.transfer},     {"depth", settings.depth}, {"seconds", settings.seconds},
      {"rounds", settings.rounds},         {"train", train},          {"decode", settings.decode}};
  const std::string heading = std::to_string(files) + " files of " + dump(used["data"]) +
                              ", batches of " + std::to_string(settings.batch_size) + ", " +
                              settings.dtype + " " + settings.layout + ". " + timing(settings) +
                              "\n";
  return {heading + throughput_tables(results) + remarks(results, "note", ": ") +
              remarks(left_out, "reason", " is left out: "),
          dump({{"settings", used}, {"results", results}, {"left_out", left_out}}) + "\n"};
}

Report ring_report(const Settings& settings, const std::vector<Row>& rows) {
  Json results = Json::array();
  for (const Row& row : rows) results.push_back(result_of(row, ring_figures, "bytes"));
  const double bare = results.front()["gb_per_s"];
  Table table({"", "GB/s", "of pinned copy", "hardware"});
  for (Json& result : results) {
    const double rate = result["gb_per_s"];
    result.erase("threads");
    result["share_of_pinned_copy"] = rate / bare;
    table.add({result["name"], fixed(rate, 1), fixed(rate / bare, 2), hardware(result)});
  }
  const Json used{{"device", settings.device},
                  {"slot_bytes", kSlotBytes},
                  {"depth", settings.depth},
                  {"seconds", settings.seconds},
                  {"rounds", settings.rounds}};
  return {std::to_string(settings.depth) + " slots of " + fixed(kSlotBytes / kMebibyte, 0) +
              " MiB. " + timing(settings) + "\n" + table.text() +
              "\nOn a device that shares the host's memory, ring-map copies nothing.\n",
          dump({{"settings", used}, {"results", results}}) + "\n"};
}

}  // namespace pinfeed::bench
