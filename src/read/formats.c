/* Advice for inputs that are not LLVM IR, or not IR for AMD's processors. */
#include "read/lexer.h"

typedef enum Format {
    WIDE_TEXT,
    OBJECT,
    ARCHIVE,
    BUNDLE,
    COMPRESSED,
    SPIRV,
    MIR,
    MLIR,
    PTX,
    ASSEMBLY,
    SOURCE
} Format;

static const char *const advice[] = {
    [WIDE_TEXT] = "the input is UTF-16 or UTF-32; LLVM text must be UTF-8",
    [OBJECT] = "this is an object file, which is compiled already; give LLVM IR, as from 'clang "
               "-emit-llvm -c', or see its code with -disassemble",
    [ARCHIVE] = "this is an archive; take its bitcode files out with 'ar x', and give those",
    [BUNDLE] = "this is an offload bundle; make the device's IR alone, with 'clang "
               "--offload-device-only --no-gpu-bundle-output -emit-llvm'",
    [COMPRESSED] = "the input is compressed; unpack it first",
    [SPIRV] = "this is SPIR-V; translate it to LLVM IR first, as 'llvm-spirv -r' does",
    [MIR] = "this is LLVM's machine IR (.mir), the internal form of llc, which wavec does not "
            "read; give LLVM IR, or a dump from -stop-after",
    [MLIR] = "this is MLIR; translate it first, with 'mlir-translate --mlir-to-llvmir'",
    [PTX] = "this is PTX, for NVIDIA's processors; give LLVM IR for the target amdgcn",
    [ASSEMBLY] = "this is assembly, not LLVM IR; assemble it with '-x assembler -filetype=obj'",
    [SOURCE] = "this is C, C++, OpenCL or HIP source, not LLVM IR; compile it first, with 'clang "
               "--target=amdgcn-amd-amdhsa -mcpu=PROCESSOR -O3 -emit-llvm -c'"};

/* clang-format off */
static const Spelling magic_numbers[] = {
    {"\xff\xfe", WIDE_TEXT}, {"\xfe\xff", WIDE_TEXT}, {"\177ELF", OBJECT},
    {"\xcf\xfa\xed\xfe", OBJECT}, {"\x64\x86", OBJECT}, {"!<arch>\n", ARCHIVE},
    {"!<thin>\n", ARCHIVE}, {"__CLANG_OFFLOAD_BUNDLE__", BUNDLE}, {"CCOB", BUNDLE},
    {"\x10\xff\x10\xad", BUNDLE}, {"\x1f\x8b", COMPRESSED}, {"\x28\xb5\x2f\xfd", COMPRESSED},
    {"\3757zXZ", COMPRESSED}, {"BZh", COMPRESSED}, {"PK\3\4", COMPRESSED},
    {"\3\2\x23\7", SPIRV}, {"ML\xefR", MLIR}, {"", 0}};

/* How the first line that is not a comment starts. The first row that fits counts. */
static const Spelling openings[] = {
    {"---", MIR}, {"module {", MLIR}, {"module attributes", MLIR}, {"module @", MLIR},
    {"func.func", MLIR}, {"#loc", MLIR}, {"#blocked", MLIR}, {"OpCapability", SPIRV},
    {".version", PTX}, {".", ASSEMBLY}, {"s_", ASSEMBLY}, {"v_", ASSEMBLY}, {"#", SOURCE},
    {"__", SOURCE}, {"kernel ", SOURCE}, {"void ", SOURCE}, {"int ", SOURCE}, {"float", SOURCE},
    {"double", SOURCE}, {"unsigned ", SOURCE}, {"const", SOURCE}, {"static ", SOURCE},
    {"inline ", SOURCE}, {"extern ", SOURCE}, {"typedef ", SOURCE}, {"struct ", SOURCE},
    {"enum ", SOURCE}, {"template", SOURCE}, {"using ", SOURCE}, {"namespace ", SOURCE}, {"", 0}};
/* clang-format on */

static void refuse_any(Reader *reader, const Spelling *list, Str text) {
    for (; text.length && list->word[0]; list++)
        if (list->word[0] == text.at[0] && str_starts_with(text, list->word))
            fail(reader->context, "%s", advice[list->value]);
}

void format_refuse_others(Reader *reader, Str input) {
    refuse_any(reader, magic_numbers, input);
    if (input.length > 1 && !input.at[0] != !input.at[1])
        fail(reader->context, "%s", advice[WIDE_TEXT]);
    bool has_foreign_comment = false;
    for (Str rest = lexer_first_text(reader, input);; rest = lexer_first_text(reader, rest)) {
        if (!str_starts_with(rest, "//") && !str_starts_with(rest, "# ") &&
            !str_starts_with(rest, "#\n")) {
            refuse_any(reader, openings, rest);
            break;
        }
        has_foreign_comment = true;
        str_split(&rest, '\n');
    }
    if (has_foreign_comment)
        fail(reader->context, "this is not LLVM IR, whose comments start with ';'; if it is source "
                              "code, compile it first, with 'clang -emit-llvm -c'");
}

static bool is_ours(Str triple) {
    Str architecture = str_split(&triple, '-');
    return !architecture.length || str_is(architecture, "unknown") ||
           str_is(architecture, "r600") || str_is(architecture, "amdgcn") ||
           str_starts_with(architecture, "amdgpu");
}

void format_set_triple(Reader *reader, Str triple) {
    Module *module = reader->module;
    Str chosen = reader->linker->triple;
    if (!is_ours(triple) && !chosen.length)
        reader_fail(reader,
                    "this IR is for '%.*s', whose types and calls differ from a GPU's of AMD; make "
                    "it again for the target amdgcn-amd-amdhsa, or insist with -mtriple",
                    STR_ARG(triple));
    if (!is_ours(triple))
        warn(reader->context, "this IR was made for '%.*s', and may not suit '%.*s'",
             STR_ARG(triple), STR_ARG(chosen));
    bool is_first = !module->triple.length;
    bool is_narrow = str_starts_with(chosen.length ? chosen : triple, "r600");
    if (is_first && !module->types.interned.table.count)
        module->types.narrow_pointers = is_narrow;
    else if (triple.length && is_narrow != module->types.narrow_pointers)
        reader_fail(reader, "IR for r600 and IR for amdgcn cannot be linked");
    if (is_first)
        module->triple = triple;
}
