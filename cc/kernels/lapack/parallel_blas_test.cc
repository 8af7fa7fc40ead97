#include "cc/kernels/lapack/parallel_blas.h"

#include <atomic>
#include <vector>

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/openblas/library.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

// `reduce(a, diagonal, beside, scales, work, room)` calls LAPACK.
template <typename T>
void Check(int64_t n, const auto& reduce) {
  const Plain half = Random(n, n, kIsComplex<T>), given = half + half.Adjoint();
  std::atomic<int> helpers = 0;
  const Workers absent(2, [&](auto) { ++helpers; }), three = TestWorkers(3);
  std::vector<Plain> results;
  for (const Workers* workers :
       {&absent, &three, static_cast<const Workers*>(nullptr)}) {
    const Stored<T> a(given, true), work(n, 66);
    const Stored<Real<T>> band(2, n);
    const auto call = [&] {
      reduce(a.data, &band(0, 0), &band(1, 0), work.data, work.data + 2 * n,
             64 * n);
    };
    workers ? WithParallelBlas(*workers, call) : call();
    results.push_back(Read(band.Columns(0, n - 1)));
  }
  EXPECT_GT(helpers, 0);
  EXPECT_TRUE(results[0] == results[1]);
  // Rounding errors grow along the band, so only its start can be compared.
  EXPECT_LT(Distance(results[0].Columns(70), results[2].Columns(70)),
            100 * kBound<T>);
}

template <typename T>
void CheckBoth(int64_t n) {
  const openblas::Routine<T> hetrd("sytrd", "hetrd"), gebrd("gebrd");
  int32_t info;
  Check<T>(n, [&](T* a, auto... rest) { hetrd('L', n, a, n, rest..., &info); });
  Check<T>(n, [&](T* a, auto d, auto e, T* scales, auto... rest) {
    gebrd(n, n, a, n, d, e, scales, scales + n, rest..., &info);
  });
}

TEST(ParallelBlasTest, SplitsLapacksCallsAlikeOnAnyThreads) {
  CheckBoth<double>(551);
  CheckBoth<std::complex<double>>(401);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
