#include "sources/parquet/block_part.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace pinfeed::detail {

BlockPart::BlockPart(std::shared_ptr<const StoredFile> file, const ParquetBlock& block,
                     std::uint64_t full_level)
    : file_(std::move(file)), block_(block), format_{block.codec, full_level, block.rows} {}

std::size_t BlockPart::bytes() const {
  const std::size_t images =
      is_read_in_place(*file_, block_) ? 0 : std::max(block_.size, block_.unpacked_size);
  return sizeof *this + block_.rows * sizeof(PageValues::Place) + images;
}

void BlockPart::fetch_ahead() { start_fetch(/*urgent=*/false); }

std::shared_ptr<Fetch> BlockPart::start_fetch(bool urgent) {
  const std::lock_guard lock(fetch_mutex_);
  if (is_decoded_) return nullptr;
  // Only a fetch ahead restarts a failed fetch. A reader gets its error, and does not wait through
  // all the retries again.
  if (!fetch_ || (!urgent && fetch_->has_failed())) {
    fetch_ = file_->request(block_.offset, block_.size).start(urgent);
  }
  return fetch_;
}

std::shared_ptr<Fetch> BlockPart::await_fetch() {
  std::shared_ptr<Fetch> fetch = file_->facts.is_remote ? start_fetch(/*urgent=*/true) : nullptr;
  try {
    if (fetch) fetch->wait();
  } catch (...) {
    const std::lock_guard lock(fetch_mutex_);
    if (fetch_ == fetch && fetch->has_failed()) fetch_.reset();
    throw;
  }
  return fetch;
}

void BlockPart::read_exactly(std::uint64_t offset, std::span<char> into) const {
  const std::span bytes(reinterpret_cast<std::uint8_t*>(into.data()), into.size());
  if (file_->read(block_.offset + offset, bytes) == bytes.size()) return;
  throw SampleError(text(file_->facts.name, " was truncated after the dataset was opened"));
}

PageValues BlockPart::find_values(const std::shared_ptr<Fetch>& fetched) const {
  if (is_read_in_place(*file_, block_)) {
    PageBytes pages(block_.size,
                    [&](std::uint64_t at, std::span<char> into) { read_exactly(at, into); });
    return find_page_values(pages, format_);
  }
  if (fetched) {
    const std::vector<std::uint8_t>& bytes = fetched->wait().bytes;
    PageBytes pages({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return find_page_values(pages, format_);
  }
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would zero it
  const auto bytes = std::make_unique_for_overwrite<char[]>(block_.size);
  read_exactly(0, {bytes.get(), block_.size});
  PageBytes pages({bytes.get(), block_.size});
  return find_page_values(pages, format_);
}

void BlockPart::decode() {
  const std::shared_ptr<Fetch> fetched = await_fetch();
  const std::lock_guard decoding(decode_mutex_);
  if (is_decoded_) return;
  try {
    values_ = find_values(fetched);
    if (block_.codec == ParquetCodec::none) stored_ = fetched;
  } catch (const ParquetDamage& damage) {
    damage_ = text(file_->facts.name, " is damaged in the pages from byte ", block_.offset, ": ",
                   damage.what());
  }
  const std::lock_guard lock(fetch_mutex_);
  is_decoded_ = true;
  fetch_.reset();
}

bool BlockPart::read(std::uint64_t row, Sample& sample) {
  if (!is_decoded_) decode();
  if (damage_) throw SampleError(*damage_);
  require_in_index(row - block_.first_row < values_.places.size());
  const PageValues::Place place = values_.places[row - block_.first_row];
  if (place.offset == 0) return false;
  const std::span into(reinterpret_cast<char*>(sample.allocate(place.size).data()), place.size);
  if (is_read_in_place(*file_, block_)) {
    read_exactly(place.offset, into);
  } else {
    const char* start = stored_ ? reinterpret_cast<const char*>(stored_->wait().bytes.data())
                                : values_.unpacked.get();
    std::copy_n(start + place.offset, place.size, into.data());
  }
  return true;
}

}  // namespace pinfeed::detail
