#include "loader/stats/trace_file.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

std::string name_of_track(std::uint32_t track, std::size_t threads) {
  if (track == kConsumerTrack) return "consumer";
  if (track == kSubmitTrack) return "submit";
  if (track == kBusTrack) return "bus";
  if (track < kFirstThreadTrack) return text("device queue ", track - kFirstQueueTrack);
  const std::size_t number = track - kFirstThreadTrack;
  return number < threads ? text("decoder ", number) : text("reader ", number - threads);
}

/// Perfetto drops slices that overlap on a track. A device's can seem to, because they are dated by
/// when the host saw them end, which is only ever late. So such a slice moves back, whole. Returns
/// each track's first instant.
std::map<std::uint32_t, Instant> separate_slices(std::deque<Slice>& slices) {
  constexpr std::chrono::nanoseconds kRounding(2);  // times are read back as decimal fractions
  // A decoder thread's slices come by batch, and the others' in the order in which they happened.
  std::ranges::stable_sort(slices, {}, [](const Slice& slice) {
    return slice.track >= kFirstThreadTrack ? slice.start : Instant::min();
  });
  std::map<std::uint32_t, Instant> starts;
  for (auto slice = slices.rbegin(); slice != slices.rend(); ++slice) {
    Instant& next = starts.try_emplace(slice->track, Instant::max()).first->second;
    if (const auto over = slice->end - (next - kRounding); over.count() > 0) {
      slice->start -= over;
      slice->end -= over;
    }
    next = slice->start;
  }
  return starts;
}

}  // namespace

void write_trace(std::ostream& out, TraceContents contents, const Source& source,
                 std::size_t threads) {
  using Json = nlohmann::json;
  const char* separator = "\n";
  const auto write = [&, process = getpid()](Json event) {
    event["pid"] = process;
    // A file's name need not be UTF-8, and JSON must be.
    out << std::exchange(separator, ",\n")
        << event.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  out << text(R"({"otherData":{"dropped_events":)", contents.dropped, R"(},"traceEvents":[)");
  write({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", "pinfeed"}}}});
  Instant origin = Instant::max();
  for (const auto& [track, start] : separate_slices(contents.slices)) {
    origin = std::min(origin, start);
    write({{"ph", "M"},
           {"name", "thread_name"},
           {"tid", track},
           {"args", {{"name", name_of_track(track, threads)}}}});
  }
  using Microseconds = std::chrono::duration<double, std::micro>;
  for (const Slice& slice : contents.slices) {
    Json args{{"epoch", slice.epoch}, {"batch_position", slice.batch}};
    if (slice.sample >= 0) {
      args["index"] = slice.sample;
      args["file"] = source.name(slice.sample);
    }
    write({{"ph", "X"},
           {"name", slice.name},
           {"tid", slice.track},
           {"ts", Microseconds(slice.start - origin).count()},
           {"dur", Microseconds(slice.end - slice.start).count()},
           {"args", std::move(args)}});
  }
  out << "\n]}\n";
}

}  // namespace pinfeed::detail
