#include "cc/kernels/lapack/vector_products.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(VectorProductsTest, AreRightForEachInstructionSetAndLength) {
  ForEachType([]<typename T>() {
    for (InstructionSet set : InstructionSets()) {
      const auto products = VectorProducts<T>::For(set);
      for (int m : {0, 1, 3, 7, 16, 37, 1100}) {
        const Plain a = Random(m, 7, kIsComplex<T>),
                    x = Random(m, 1, kIsComplex<T>, 1);
        const Stored<T> matrix(a, true), vector(x), row(1, 7);
        products.project(vector.data, matrix, row.data);
        EXPECT_LT(Distance(Read(row), x.Adjoint() * a), kBound<T>);
        products.subtract_outer(vector.data, row.data, matrix);
        EXPECT_LT(Distance(Read(matrix), a + -1 * x * Read(row)), kBound<T>);
        if (m > 100) continue;
        const Plain half = Random(m, m, kIsComplex<T>),
                    h = half + half.Adjoint();
        const Stored<T> lower(h.Lower(NAN), true), y(x);
        const int cut = m / 3;
        products.add_hermitian(lower.Columns(0, cut), vector.data, y.data);
        products.add_hermitian(lower.Block(cut, cut, m - cut, m - cut),
                               vector.data + cut, y.data + cut);
        EXPECT_LT(Distance(Read(y), x + h * x), kBound<T>);
      }
    }
  });
}

}  // namespace
}  // namespace sgraph::kernels::lapack
