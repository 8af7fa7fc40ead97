#include "cc/pjrt_shim/pjrt/buffer.h"

#include <thread>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Buffer, CopiesItsDataAtOnce) {
  std::vector<float> values(1 << 18, 1);
  Buffer buffer = Upload(CpuClient().devices()[0], values);
  values.assign(values.size(), 2);
  EXPECT_EQ(Download(buffer), std::vector<float>(1 << 18, 1));
}

TEST(Buffer, TakesAnyByteButZeroForTrueAndLeavesItAsItIs) {
  const auto spec = std::make_shared<BufferSpec>(TensorType(DType::kBool, {67}),
                                                 CpuClient().devices()[0]);
  for (size_t place : {0, 13, 66}) {
    alignas(64) std::byte data[67] = {}, read[67];
    data[place] = std::byte(128);
    for (const Buffer& buffer :
         {Buffer::FromHost(spec, data), Buffer::Share(spec, data, nullptr)}) {
      buffer.ToHost(read);
      EXPECT_EQ(read[place], std::byte(1));
      EXPECT_EQ(read[1], std::byte(0));
      EXPECT_EQ(data[place], std::byte(128));
    }
  }
}

TEST(Buffer, MayBeEmpty) {
  EXPECT_TRUE(Download(Upload(CpuClient().devices()[0], {})).empty());
}

TEST(Buffer, ChecksTheSizeOfHostMemory) {
  Buffer buffer = Upload(CpuClient().devices()[0], {1, 2});
  std::byte little[4];
  EXPECT_THAT(
      ErrorFrom(ErrorCode::kInvalidArgument, [&] { buffer.ToHost(little); }),
      HasSubstr("expected 8 bytes"));
  EXPECT_THROW(Buffer::FromHost(buffer.device(), buffer.type(), little), Error);
}

TEST(Buffer, CopiesToAnotherClient) {
  Device target = CpuClient(2).devices()[1];
  Buffer copy = Upload(CpuClient().devices()[0], {1, 2}).CopyTo(target);
  EXPECT_EQ(copy.device(), target);
  EXPECT_THAT(Download(copy), ElementsAre(1, 2));
}

TEST(Buffer, DeleteReachesEveryCopyButNotAView) {
  Buffer buffer = Upload(CpuClient().devices()[0], {1, 2}), alias = buffer;
  std::shared_ptr<const void> view = buffer.View();
  buffer.Delete();
  buffer.Delete();
  EXPECT_TRUE(alias.IsDeleted());
  EXPECT_THAT(ErrorFrom(ErrorCode::kUnusableBuffer, [&] { Download(alias); }),
              HasSubstr("(f32[2]) was deleted"));
  EXPECT_EQ(static_cast<const float*>(view.get())[1], 2);
}

TEST(Buffer, ReadingWhileAnotherThreadDeletesGivesTheDataOrAnError) {
  Device device = CpuClient().devices()[0];
  for (int i = 0; i < 200; ++i) {
    Buffer buffer = Upload(device, {1, 2});
    std::jthread deleter([&] { buffer.Delete(); });
    EXPECT_NE(
        ErrorFrom(ErrorCode::kUnusableBuffer,
                  [&] { EXPECT_THAT(Download(buffer), ElementsAre(1, 2)); }),
        "(another code)");
  }
}

}  // namespace
}  // namespace sgraph::testing
