#include "cc/pjrt_shim/bindings/print_queue.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/base/printout.h"
#include "cc/pjrt_shim/bindings/blocking.h"
#include "cc/pjrt_shim/print_handler.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

// A loop prints far faster than Python writes, so a full queue holds it back.
// But not for ever: the thread that would write may be the one held.
constexpr size_t kMaxPrintouts = 4096;
constexpr size_t kMaxBytes = 64 << 20;
constexpr std::chrono::seconds kMaxHold(1);

class Queue {
 public:
  void Add(Printout printout) {
    std::unique_lock lock(mutex_);
    emptied_.wait_for(lock, kMaxHold, [&] {
      return printouts_.size() < kMaxPrintouts && bytes_ < kMaxBytes;
    });
    bytes_ += printout.data.size();
    printouts_.push_back(std::move(printout));
  }

  std::vector<Printout> Take() {
    std::lock_guard lock(mutex_);
    bytes_ = 0;
    emptied_.notify_all();
    return std::exchange(printouts_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::vector<Printout> printouts_;
  size_t bytes_ = 0;
};

// It stays set, since another thread may have taken lines and not written them.
std::atomic<bool> has_printed = false;
PyObject* python_module = nullptr;

}  // namespace

void BindPrintQueue(nb::module_& module) {
  static Queue& queue = *new Queue;  // Programs may outlive static objects.
  python_module = module.inc_ref().ptr();
  SetPrintSink([](Printout printout) {
    has_printed = true;
    queue.Add(std::move(printout));
  });
  module.def("take_prints", [] {
    CheckNotForked();
    nb::list taken;
    for (const auto& [label, type, data] : queue.Take()) {
      taken.append(nb::make_tuple(nb::bytes(label.data(), label.size()),
                                  nb::cast(type, nb::rv_policy::copy),
                                  nb::bytes(data.data(), data.size())));
    }
    return taken;
  });
}

void WritePrints() {
  if (!has_printed || IsForkedChild()) return;
  PyObject* result = nullptr;
  ParkIfEnded([&] {
    result = PyObject_CallMethod(python_module, "write_prints", nullptr);
  });
  if (!nb::steal(result).is_valid()) throw nb::python_error();
}

}  // namespace sgraph::bindings
