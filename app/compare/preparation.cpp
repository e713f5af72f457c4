#include "app/compare/preparation.h"

#include "engine/distributed/launcher/ranks_program.h"
#include "engine/frameworks/user_module.h"

namespace gnnscope {

Prepared prepareVariant(const Problem& problem, const Variant& variant, const OtherPrograms& others,
                        const Cancellation& cancellation)
{
    const bool hasOurModel = !problem.module || problem.module->obstacle.empty();
    return hasRanks(variant) && hasOurModel ? prepareOnRanks(problem, variant, others.launch, cancellation)
                                            : prepareAnywhere(problem, variant, others.pythons, cancellation);
}

} // namespace gnnscope
