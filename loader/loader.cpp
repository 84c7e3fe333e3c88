#include "pinfeed/loader.h"

#include <utility>

#include "loader/loader_state.h"

namespace pinfeed {

Epoch::Epoch(std::shared_ptr<detail::LoaderState> loader, bool for_ever)
    : loader_(std::move(loader)), for_ever_(for_ever) {}

std::optional<Batch> Epoch::next(const std::function<void()>& while_waiting) {
  while (std::optional<Taken> taken = take(while_waiting)) {
    if (confirm(taken->number)) return std::move(taken->batch);
  }
  return std::nullopt;
}

std::optional<Epoch::Taken> Epoch::take(const std::function<void()>& while_waiting) {
  return loader_->take(ticket_, for_ever_, while_waiting);
}

bool Epoch::confirm(std::uint64_t number) { return loader_->confirm(number); }

Loader::Loader(std::shared_ptr<const Source> source, const Graph& graph, LoaderOptions options)
    : state_(new detail::LoaderState(std::move(source), graph, std::move(options)),
             [](detail::LoaderState* state) {
               if (!state->fork_guard.forked()) delete state;
             }) {}

Loader::~Loader() {  // NOLINT(bugprone-exception-escape)
  if (state_) close();
}

Epoch Loader::next_epoch() { return {state_, false}; }

Epoch Loader::repeat() { return {state_, true}; }

std::size_t Loader::size() const { return state_->size(); }

std::uint64_t Loader::epoch() const { return state_->epoch(); }

void Loader::set_epoch(std::uint64_t epoch) { state_->set_epoch(epoch); }

std::uint64_t Loader::upcoming_epoch() const { return state_->upcoming_epoch(); }

void Loader::set_order(std::uint64_t epoch, GivenOrder order) {
  state_->set_order(epoch, std::move(order));
}

std::string Loader::state_dict() const { return state_->state_dict(); }

void Loader::load_state_dict(std::string_view state) { state_->load_state_dict(state); }

const LoaderOptions& Loader::options() const { return state_->recipe.options; }

LoaderStats Loader::stats() const { return state_->stats(); }

std::string Loader::report() const { return state_->report(); }

void Loader::start_trace(const std::filesystem::path& path, std::size_t max_events) {
  state_->tracer().start(path, max_events);
}

void Loader::stop_trace() { state_->tracer().stop(); }

std::vector<BadSample> Loader::errors() const { return state_->errors(); }

std::string Loader::describe() const {
  return state_->recipe.placement.describe(state_->recipe.views);
}

void Loader::record_use(const Device& queue) { state_->record_use(queue); }

bool Loader::rest() { return state_->rest(); }

void Loader::close(const std::function<void()>& while_waiting) { state_->close(while_waiting); }

}  // namespace pinfeed
