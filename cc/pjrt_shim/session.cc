#include "cc/pjrt_shim/session.h"

#include <algorithm>
#include <string>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/formats/manifest.h"

namespace sgraph {

Session::Session(Model model, std::span<const Argument> state)
    : model_(std::move(model)), state_(model_.num_replicas()) {
  const std::vector<Input>& inputs = model_.signature().inputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    (inputs[i].updated_by ? kept_ : others_).push_back(i);
  if (kept_.empty() && !state.empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                "expected no state, since this model has none. Export it again "
                "with its state donated, and returned among the results.");
  }
  const std::vector<const Argument*> values = model_.Match(state, kept_);
  for (size_t replica = 0; replica < state_.size(); ++replica) {
    for (size_t slot = 0; slot < kept_.size(); ++slot)
      state_[replica].push_back(
          model_.Put(kept_[slot], *values[slot], replica));
  }
}

Results Session::Step(std::span<const Argument> arguments) {
  model_.CheckNumLists(1);
  return std::move(Advance({model_.Bind(arguments, others_, 0)})[0]);
}

std::vector<Results> Session::StepReplicas(
    const std::vector<std::vector<Argument>>& arguments) {
  model_.CheckNumLists(arguments.size());
  std::vector<std::vector<Buffer>> given;
  for (const std::vector<Argument>& list : arguments)
    given.push_back(model_.Bind(list, others_, given.size()));
  return Advance(std::move(given));
}

std::vector<Results> Session::Advance(std::vector<std::vector<Buffer>> given) {
  const std::vector<Input>& ports = model_.signature().inputs;
  CheckNotForked();  // The parent may have held the mutex.
  std::lock_guard lock(mutex_);
  std::vector<std::vector<Buffer>> inputs(given.size());
  for (size_t replica = 0; replica < given.size(); ++replica) {
    auto kept = state_[replica].begin(), other = given[replica].begin();
    for (const Input& port : ports)
      inputs[replica].push_back(port.updated_by ? *kept++ : *other++);
  }
  std::vector<Results> results = model_.Execute(std::move(inputs));
  for (size_t replica = 0; replica < given.size(); ++replica) {
    for (size_t slot = 0; slot < kept_.size(); ++slot)
      state_[replica][slot] = results[replica][*ports[kept_[slot]].updated_by];
  }
  return results;
}

size_t Session::SlotOf(Key input) const {
  const size_t index = model_.InputIndex(input);
  const auto found = std::ranges::lower_bound(kept_, index);
  if (found != kept_.end() && *found == index) return found - kept_.begin();
  throw Error(ErrorCode::kInvalidArgument,
              "expected an input that is state, got " +
                  model_.signature().inputs[index].name +
                  ". Pass it to each step.");
}

Buffer Session::Get(Key input, size_t replica) const {
  const bool is_all = replica == kAllReplicas;
  if (is_all) replica = 0;
  model_.CheckReplica(replica);
  const size_t slot = SlotOf(input);
  CheckNotForked();
  std::lock_guard lock(mutex_);
  if (is_all && state_.size() > 1) {
    const HostArray first = ToHostArray(state_[0][slot]);
    for (size_t other = 1; other < state_.size(); ++other) {
      if (ToHostArray(state_[other][slot]).data == first.data) continue;
      throw Error(ErrorCode::kInvalidArgument,
                  "expected the same " +
                      model_.signature().inputs[kept_[slot]].name +
                      " on all replicas, but 0 and " + std::to_string(other) +
                      " differ. Name the replica to get.");
    }
  }
  return state_[replica][slot].CopyTo(model_.devices()[replica]);
}

void Session::Set(Key input, const Argument& value, size_t replica) {
  const size_t slot = SlotOf(input);
  const bool is_all = replica == kAllReplicas;
  const size_t first = is_all ? 0 : replica;
  std::vector<Buffer> buffers;
  for (size_t i = 0; i < (is_all ? state_.size() : 1); ++i)
    buffers.push_back(model_.Put(input, value, first + i));
  std::lock_guard lock(mutex_);
  for (size_t i = 0; i < buffers.size(); ++i)
    state_[first + i][slot] = std::move(buffers[i]);
}

void Session::IgnoreChecks() {
  CheckNotForked();
  std::lock_guard lock(mutex_);
  for (std::vector<Buffer>& replica : state_) {
    for (Buffer& buffer : replica) buffer = buffer.IgnoringChecks();
  }
}

}  // namespace sgraph
