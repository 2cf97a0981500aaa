/* Device libraries hold functions for several processors, and call each only behind a test of the
 * processor. One whose "target-features" ask for instructions that the processor lacks is not
 * compiled, and its address is null.
 */
#include "gcn/abi/lower.h"

/* A processor has the feature if it has the instruction. */
static const struct {
    char feature[22];
    uint16_t op;
} witnesses[] = {
    {"+gfx8-insts", V_PERM_B32},
    {"+gfx9-insts", V_ADD3_U32},
    {"+gfx10-insts", S_CODE_END},
    {"+gfx11-insts", S_DELAY_ALU},
    {"+dpp", DS_BPERMUTE_B32},
    {"+16-bit-insts", V_ADD_F16},
    {"+dot1-insts", V_DOT4_I32_I8},
    {"+dot2-insts", V_DOT2_I32_I16},
    {"+dot3-insts", V_DOT8C_I32_I4},
    {"+dot4-insts", V_DOT2C_I32_I16},
    {"+dot5-insts", V_DOT2ACC_F32_F16},
    {"+dot6-insts", V_DOT4C_I32_I8},
    {"+dot7-insts", V_DOT4_U32_U8},
    {"+dot8-insts", V_DOT4_I32_IU8},
    {"+extended-image-insts", IMAGE_GATHER4},
    {"+s-memrealtime", S_MEMREALTIME},
    {"+s-memtime-inst", S_MEMTIME},
    {"+gws", DS_GWS_INIT},
};

Str abi_missing_feature(const Function *function) {
    const Str *list = attribute_find(function->attributes, "target-features");
    Target plain = *function->target;
    plain.features = plain.processor->features;
    const char *lacking[COUNT_OF(witnesses)];
    size_t count = 0;
    for (size_t i = 0; list && i < COUNT_OF(witnesses); i++)
        if (!isa_has(&plain, witnesses[i].op))
            lacking[count++] = witnesses[i].feature;
    for (Str rest = list ? *list : (Str){0}; rest.length;) {
        Str feature = str_split(&rest, ',');
        for (size_t i = 0; i < count; i++)
            if (str_is(feature, lacking[i]))
                return feature;
    }
    return (Str){0};
}
