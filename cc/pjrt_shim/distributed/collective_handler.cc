#include "cc/pjrt_shim/distributed/collective_handler.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/distributed/job.h"
#include "cc/pjrt_shim/distributed/mpi_library.h"
#include "cc/pjrt_shim/pjrt/ffi_extension.h"
#include "xla/ffi/api/ffi.h"

namespace sgraph::distributed {
namespace {

namespace ffi = xla::ffi;
using Status = ffi::BufferR0<ffi::S32>;
using Ranks = std::span<const int64_t>;

// MPI allocates a temporary as large as what it reduces. For a piece, malloc
// reuses memory instead of mapping new pages, and the count fits 32 bits.
constexpr size_t kPieceBytes = 8 << 20;
// A smaller transfer ends within a few polls.
constexpr size_t kLargeBytes = 512 << 10;

void Expect(bool holds, const char* what) {
  if (!holds)
    throw Error(ErrorCode::kInvalidArgument, std::string("expected ") + what);
}

Job& TheJob() {
  Expect(Job::Joined(), "a process that has joined its MPI job");
  return *Job::Joined();
}

struct Element {
  MPI_Datatype type;
  size_t bytes;
};

// Unsigned sums wrap, and complex ones are those of the parts.
Element ForSum(ffi::DataType dtype) {
  if (dtype == ffi::F32 || dtype == ffi::C64) return {MPI_FLOAT, 4};
  if (dtype == ffi::F64 || dtype == ffi::C128) return {MPI_DOUBLE, 8};
  if (dtype == ffi::S8 || dtype == ffi::U8) return {MPI_UINT8_T, 1};
  if (dtype == ffi::S16 || dtype == ffi::U16) return {MPI_UINT16_T, 2};
  if (dtype == ffi::S32 || dtype == ffi::U32) return {MPI_UINT32_T, 4};
  Expect(dtype == ffi::S64 || dtype == ffi::U64, "a type that MPI can sum");
  return {MPI_UINT64_T, 8};
}

Element ForExtremum(ffi::DataType dtype) {
  if (dtype == ffi::S8) return {MPI_INT8_T, 1};
  if (dtype == ffi::S16) return {MPI_INT16_T, 2};
  if (dtype == ffi::S32) return {MPI_INT32_T, 4};
  Expect(dtype == ffi::S64, "signed integers to compare");
  return {MPI_INT64_T, 8};
}

// A large result is fresh memory, and faulting it in by pages of 4 KB takes
// longer than the transfer.
void PreferHugePages(std::span<char> memory) {
  constexpr uintptr_t kPage = 2 << 20;
  const auto start = reinterpret_cast<uintptr_t>(memory.data());
  const uintptr_t first = (start + kPage - 1) / kPage * kPage;
  const uintptr_t end = (start + memory.size()) / kPage * kPage;
  if (first < end)
    madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

// One collective, among the processes of a communicator.
class Exchange {
 public:
  Exchange(Job& job, MPI_Comm group, ffi::AnyBuffer x, ffi::AnyBuffer y)
      : job_(job),
        mpi_(job.mpi()),
        group_(group),
        in_(static_cast<char*>(x.untyped_data()), x.size_bytes()),
        out_(static_cast<char*>(y.untyped_data()), y.size_bytes()),
        is_large_(std::max(in_.size(), out_.size()) > kLargeBytes) {
    if (!is_large_) return;
    PreferHugePages(out_);
    // Sleep until everyone is here, since a large transfer allows no sleep.
    SGRAPH_MPI(mpi_, Ibarrier, group_, &request_);
    job_.Wait(request_);
  }

  void AllReduce(Element element, MPI_Op op) {
    Expect(in_.size() == out_.size(), "a result like the operand");
    for (size_t done = 0; done < in_.size(); done += kPieceBytes) {
      int count = std::min(kPieceBytes, in_.size() - done) / element.bytes;
      SGRAPH_MPI(mpi_, Iallreduce, &in_[done], &out_[done], count, element.type,
                 op, group_, &request_);
      Finish();
    }
  }

  void AllGather(size_t members) {
    Expect(in_.size() * members == out_.size(), "a part for each member");
    SGRAPH_MPI(mpi_, Iallgather_c, in_.data(), in_.size(), MPI_BYTE,
               out_.data(), in_.size(), MPI_BYTE, group_, &request_);
    Finish();
  }

  void ReduceScatter(Element element, size_t members) {
    Expect(in_.size() == out_.size() * members, "a part for each member");
    SGRAPH_MPI(mpi_, Ireduce_scatter_block_c, in_.data(), out_.data(),
               out_.size() / element.bytes, element.type, MPI_SUM, group_,
               &request_);
    Finish();
  }

  void AllToAll(size_t members) {
    Expect(in_.size() == out_.size() && in_.size() % members == 0,
           "a part for each member");
    SGRAPH_MPI(mpi_, Ialltoall_c, in_.data(), in_.size() / members, MPI_BYTE,
               out_.data(), in_.size() / members, MPI_BYTE, group_, &request_);
    Finish();
  }

  void Permute(Ranks pairs) {
    Expect(in_.size() == out_.size(), "a result like the operand");
    int source = MPI_PROC_NULL, target = MPI_PROC_NULL;
    for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
      if (pairs[i] == job_.rank()) target = pairs[i + 1];
      if (pairs[i + 1] == job_.rank()) source = pairs[i];
    }
    if (source == MPI_PROC_NULL) std::ranges::fill(out_, 0);
    MPI_Request sending;
    SGRAPH_MPI(mpi_, Irecv_c, out_.data(), out_.size(), MPI_BYTE, source,
               /*tag=*/1, group_, &request_);
    SGRAPH_MPI(mpi_, Issend_c, in_.data(), in_.size(), MPI_BYTE, target,
               /*tag=*/1, group_, &sending);
    Finish();
    job_.Wait(sending, is_large_);
  }

 private:
  void Finish() { job_.Wait(request_, is_large_); }

  Job& job_;
  const MpiLibrary& mpi_;
  MPI_Comm group_;
  std::span<char> in_, out_;
  bool is_large_;
  MPI_Request request_;
};

std::vector<int> OwnRow(Ranks table, size_t width, int rank) {
  size_t place = std::ranges::find(table, rank) - table.begin();
  Expect(place < table.size(), "a group for every process");
  Ranks row = table.subspan(place - place % width, width);
  return {row.begin(), row.end()};
}

void Communicate(std::string_view op, Ranks table, size_t width,
                 ffi::AnyBuffer x, ffi::AnyBuffer y) {
  Job& job = TheJob();
  auto turn = job.Turn();
  Expect(width > 0 && table.size() % width == 0, "whole rows of ranks");
  if (op == "permute") return Exchange(job, job.world(), x, y).Permute(table);
  Exchange exchange(job, job.Communicator(OwnRow(table, width, job.rank())), x,
                    y);
  const ffi::DataType dtype = x.element_type();
  if (op == "sum") return exchange.AllReduce(ForSum(dtype), MPI_SUM);
  if (op == "max") return exchange.AllReduce(ForExtremum(dtype), MPI_MAX);
  if (op == "min") return exchange.AllReduce(ForExtremum(dtype), MPI_MIN);
  if (op == "all_gather") return exchange.AllGather(width);
  if (op == "all_to_all") return exchange.AllToAll(width);
  Expect(op == "reduce_scatter", "the name of a collective");
  exchange.ReduceScatter(ForSum(dtype), width);
}

// No exception may cross into the plugin.
ffi::Error Collective(Status status, ffi::AnyBuffer x, std::string_view op,
                      ffi::Span<const int64_t> ranks, int64_t width,
                      ffi::Result<Status> new_status,
                      ffi::Result<ffi::AnyBuffer> y) try {
  *new_status->typed_data() = *status.typed_data();
  Communicate(op, {ranks.begin(), ranks.size()}, width, x, *y);
  return ffi::Error::Success();
} catch (const std::exception& error) {
  std::string message = std::string(op) + ": " + error.what();
  // The others are inside this collective, and would wait for this process.
  if (Job* job = Job::Joined(); job && job->size() > 1)
    job->End(1, "failed in " + message);
  return ffi::Error::Internal(message);
}

ffi::Error Begin(Status status, int64_t fingerprint, std::string_view activity,
                 ffi::Result<Status> new_status) try {
  *new_status->typed_data() = *status.typed_data();
  auto account = TheJob().Handshake(fingerprint, activity);
  return account ? ffi::Error::Internal(*account) : ffi::Error::Success();
} catch (const std::exception& error) {
  return ffi::Error::Internal(error.what());
}

ffi::Error Rank(ffi::ResultBufferR0<ffi::U32> rank) try {
  *rank->typed_data() = TheJob().rank();
  return ffi::Error::Success();
} catch (const std::exception& error) {
  return ffi::Error::Internal(error.what());
}

XLA_FFI_DEFINE_HANDLER(kCollective, Collective,
                       ffi::Ffi::Bind()
                           .Arg<Status>()
                           .Arg<ffi::AnyBuffer>()
                           .Attr<std::string_view>("op")
                           .Attr<ffi::Span<const int64_t>>("ranks")
                           .Attr<int64_t>("width")
                           .Ret<Status>()
                           .Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kBegin, Begin,
                       ffi::Ffi::Bind()
                           .Arg<Status>()
                           .Attr<int64_t>("fingerprint")
                           .Attr<std::string_view>("activity")
                           .Ret<Status>());
XLA_FFI_DEFINE_HANDLER(kRank, Rank,
                       ffi::Ffi::Bind().Ret<ffi::BufferR0<ffi::U32>>());

}  // namespace

void RegisterCollectives(const Plugin& plugin) {
  RegisterCpuHandler(plugin, "sgraph.mpi", kCollective);
  RegisterCpuHandler(plugin, "sgraph.mpi.begin", kBegin);
  RegisterCpuHandler(plugin, "sgraph.mpi.rank", kRank);
}

}  // namespace sgraph::distributed
