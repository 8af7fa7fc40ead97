#include "cc/pjrt_shim/compile/module_facts.h"

#include "cc/pjrt_shim/print_handler.h"

namespace sgraph {

XlaFlags SafeFlags(const Client& client) {
  if (!client.is_cpu()) return {};
  return {{kDisabledPasses, std::string("algsimp,simplify-while-loops,"
                                        "while-loop-trip-count-annotator")}};
}

ModuleFacts FactsFromText(const Client& client, std::string_view stablehlo) {
  auto has = [&](std::string_view part) {
    return stablehlo.find(part) != stablehlo.npos;
  };
  ModuleFacts facts{
      .xla_flags = SafeFlags(client),
      .has_loops = has("stablehlo.while"),
      .waits = has("sgraph.mpi.begin"),
      .spans_processes = client.has_store() && has("mhlo.num_replicas")};
  // Its newer emitters crash on some of what `algsimp` would have removed, such
  // as the transpose of a scalar.
  if (client.is_cpu())
    facts.xla_flags.emplace("xla_cpu_use_fusion_emitters", false);
  if (has("@" + std::string(kPrintCall) + "("))
    facts.foreign_calls.emplace_back(kPrintCall);
  return facts;
}

}  // namespace sgraph
