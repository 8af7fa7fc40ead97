#ifndef SGRAPH_CC_PJRT_SHIM_BASE_XLA_FLAGS_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_XLA_FLAGS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// XLA's flags, as a compilation takes them and as XLA_FLAGS spells them.
namespace sgraph {

// By name, without dashes. The plugin rejects those it does not know.
using XlaFlags =
    std::map<std::string, std::variant<bool, int64_t, double, std::string>>;

// Its value is a list of names with commas between them.
inline constexpr char kDisabledPasses[] = "xla_disable_hlo_passes";

// Adds the `defaults` that `flags` lacks. Their lists of disabled passes are
// joined instead, since any of them may be what keeps a result right.
void AddDefaults(XlaFlags& flags, const XlaFlags& defaults);

// A value of XLA_FLAGS, or the contents of the file that it names.
std::string ResolveFlagFile(std::string value);

// Each value that the flag `name` is given in `text`, which is like XLA_FLAGS.
std::vector<std::string> FlagValues(std::string_view text,
                                    std::string_view name);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_XLA_FLAGS_H_
