#include "loader/rows/worker.h"

#include "core/finally.h"
#include "core/messages/warnings.h"
#include "decoders/kept/prepared_image.h"

namespace pinfeed::detail {

void Worker::write(Job& job, std::size_t row, const Fetched& read, const RingLevel& ring_level) {
  Stopwatch watch;
  Record& record = job.records[row];
  const HeldWarnings held(record.warnings);  // this may be another thread than the sample's reader
  const Finally done([&] { renderer_.end_sample(); });
  record.decode_at = watch.lap_start();
  recipe_.is_raw() ? write_raw(job, row, read.sample) : write_image(job, row, read, ring_level);
  record.decode_s = watch.lap() - record.written.augment_s;
}

void Worker::prepare(Job& job, std::size_t row, Size image, const Sample& sample) {
  Record& record = job.records[row];
  job.plan(recipe_, row, image, sample.objects, record.planned);
  record.bytes_in_cache += companion_bytes(sample);
  if (record.claim && !record.claim.has_room_for(record.bytes_in_cache)) record.claim.release();
  if (!recipe_.makes_targets) return;
  record.targets = targets_.make(sample, record.planned);
  for (TargetRow& target : record.targets) {
    auto* masks = std::get_if<PackedMasks>(&target);
    if (masks != nullptr) masks->in_slot = job.batch->stow(masks->bytes());
  }
}

void Worker::write_raw(Job& job, std::size_t row, const Sample& sample) {
  Record& record = job.records[row];
  record.bytes_in_cache = sample.bytes.size();
  if (sample.raw) record.claim.release();  // the cache could keep only a file
  prepare(job, row, ValueImage(sample.bytes, recipe_.decoding, sample.raw).size(), sample);
  record.written = {recipe_.placement.host_only};
  if (record.claim) record.claim.keep({{}, {}, {sample.bytes.size(), sample.bytes.data()}});
}

void Worker::write_image(Job& job, std::size_t row, const Fetched& read,
                         const RingLevel& ring_level) {
  Record& record = job.records[row];
  const EncodedImage image =
      read.kept ? EncodedImage(*read.kept, recipe_.decoding)
                : EncodedImage(read.sample.bytes, recipe_.decoding, read.sample.raw);
  record.bytes_in_cache = read.kept ? read.kept->body.size : PreparedImage::expected_bytes(image);
  prepare(job, row, image.size(), read.sample);

  const bool is_on_device = read.kept && read.kept->body.host == nullptr;
  const RowInput input{row, image, record.planned, renderer_,
                       !is_on_device && ring_level.leaves_time_for(image.size())};
  record.written =
      record.claim ? write_and_keep(*job.batch, input, record.claim) : job.batch->write_row(input);
}

// A sample is kept only once its row is written, so that a bad one is read again.
WrittenRow Worker::write_and_keep(OpenBatch& batch, const RowInput& input, Claim& claim) {
  const EncodedImage& image = input.image;
  if (image.jpeg() != nullptr && image.jpeg()->has_one_scan()) {
    // Whoever decodes a baseline JPEG indexes it on the way.
    IndexedBody indexed;
    EncodedImage indexing = image;
    indexing.index_while_decoding(indexed);
    ScanKeeper* keeper = claim.suits_device(image.bytes().size()) ? &claim : nullptr;
    const WrittenRow written = batch.write_row(
        {input.row, indexing, input.planned, renderer_, input.host_has_time, keeper});
    if (!written.fills_cache)
      claim.keep(PreparedImage(image, renderer_.buffers_for(image), std::move(indexed)).kept());
    return written;
  }

  const PreparedImage prepared(image, renderer_.buffers_for(image));
  const KeptImage& kept = prepared.kept();
  if (kept.layout.form != KeptForm::file) {
    try {
      const EncodedImage cheaper(kept, recipe_.decoding);
      const WrittenRow written =
          batch.write_row({input.row, cheaper, input.planned, renderer_, input.host_has_time});
      claim.keep(kept);
      return written;
    } catch (const NeedsTheFile&) {  // then that is what is kept
    }
  }
  const WrittenRow written = batch.write_row(input);
  claim.keep({{}, {}, {image.bytes().size(), image.bytes().data()}});
  return written;
}

}  // namespace pinfeed::detail
