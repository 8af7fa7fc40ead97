#include "cc/pjrt_shim/compile/compile_options.h"

#include <bit>

namespace sgraph {
namespace {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string IntField(int number, int64_t value) {
  return Varint(number << 3) + Varint(value);
}

std::string DoubleField(int number, double value) {
  std::string bytes = Varint(number << 3 | 1);
  auto bits = std::bit_cast<uint64_t>(value);
  for (int shift = 0; shift < 64; shift += 8)
    bytes += static_cast<char>(bits >> shift);
  return bytes;
}

std::string BytesField(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

// An xla.OptionOverrideProto.
std::string Override(const XlaFlags::mapped_type& value) {
  if (auto* text = std::get_if<std::string>(&value))
    return BytesField(1, *text);
  if (auto* flag = std::get_if<bool>(&value)) return IntField(2, *flag);
  if (auto* integer = std::get_if<int64_t>(&value))
    return IntField(3, *integer);
  return DoubleField(4, std::get<double>(value));
}

}  // namespace

std::string CompileOptions::Serialize() const {
  const int64_t replicas = device_ids.size();
  std::string ids;
  for (int id : device_ids) ids += IntField(/*replica_device_ids*/ 1, id);
  std::string assignment = IntField(/*replica_count*/ 1, replicas) +
                           IntField(/*computation_count*/ 2, 1) +
                           BytesField(/*computation_devices*/ 3, ids);
  std::string build = IntField(/*device_ordinal*/ 1, -1) +
                      IntField(/*num_replicas*/ 4, replicas) +
                      IntField(/*num_partitions*/ 5, 1) +
                      BytesField(/*device_assignment*/ 9, assignment);
  std::string options = BytesField(/*executable_build_options*/ 3, build);
  for (const auto& [name, value] : xla_flags) {
    options += BytesField(/*env_option_overrides*/ 7,
                          BytesField(1, name) + BytesField(2, Override(value)));
  }
  return options;
}

}  // namespace sgraph
