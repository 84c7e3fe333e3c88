#include "loader/worker.h"

#include "core/finally.h"
#include "core/warnings.h"

namespace pinfeed::detail {

void Worker::write(Job& job, std::size_t row, const Sample& read, const RingLevel& ring_level) {
  Stopwatch watch;
  Record& record = job.records[row];
  const HeldWarnings held(record.warnings);  // this may be another thread than the sample's reader
  const Finally done([&] { renderer_.end_sample(); });
  record.decode_at = watch.lap_start();
  const EncodedImage image(read.bytes, recipe_.decoding, read.raw);
  job.plan(recipe_, row, image.size(), record.planned);
  record.written = job.batch->write_row(
      {row, image, record.planned, renderer_, ring_level.leaves_time_for(image.size())});
  record.decode_s = watch.lap() - record.written.augment_s;
}

}  // namespace pinfeed::detail
