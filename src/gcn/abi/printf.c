/* OpenCL's printf, for modules that no optimizer has prepared. A call asks __printf_alloc for room
 * in the runtime's buffer, and stores a number and the arguments there. The number leads the host
 * to "NUMBER:COUNT:SIZE:...:FORMAT" in the metadata llvm.printf.fmts.
 */
#include "gcn/abi/lower.h"
#include "ir/cfg.h"

typedef struct Rewriter {
    Module *module;
    Global *printf, *allocate;
    VEC(const Metadata *) formats;
} Rewriter;

/* The text up to the NUL in a constant variable. */
static bool constant_string(const Inst *pointer, Str *text) {
    uint64_t offset = 0;
    while (pointer->op == OP_ADDRSPACECAST || pointer->op == OP_BITCAST ||
           (pointer->op == OP_PTRADD && ir_arg(pointer, 1)->op == OP_CONST)) {
        offset += pointer->op == OP_PTRADD ? ir_const_word(ir_arg(pointer, 1), 0) : 0;
        pointer = ir_arg(pointer, 0);
    }
    const Global *global = pointer->op == OP_GLOBAL ? pointer->global : NULL;
    if (!global || global->kind != GLOBAL_VARIABLE || !global->is_constant ||
        global->is_declaration || offset > global->type->size)
        return false;
    Str rest = global->data
                   ? (Str){(const char *)global->data + offset, global->type->size - offset}
                   : STR("");
    *text = str_split(&rest, 0);
    return true;
}

/* Takes the format up to its next conversion, and gives that letter, or 0. */
static char next_conversion(Str *format) {
    while (format->length) {
        str_split(format, '%');
        if (str_consume(format, "%"))
            continue;
        while (format->length) {
            char letter = *format->at++;
            format->length--;
            if (strchr("cdieEfFgGaAosuxXp", letter))
                return letter;
        }
    }
    return 0;
}

static Inst *string_value(Function *function, Str text) {
    uint64_t bytes = align_up(text.length + 1, 4);
    uint64_t *words = NEW_ARRAY(function->arena, uint64_t, bitset_words(8 * bytes));
    if (text.length)
        memcpy(words, text.at, text.length);
    return ir_const_wide(function, type_int(&function->module->types, 8 * bytes), words);
}

/* What the buffer holds for an argument: whole dwords, and a float where a double is not needed. */
static Inst *stored_value(Builder *builder, Inst *value, char conversion) {
    Function *function = builder->function;
    TypeTable *types = &function->module->types;
    const Type *type = value->type;
    if (conversion == 's' && type->kind == KIND_POINTER) {
        Str text = STR("???");
        constant_string(value, &text);
        return string_value(function, text);
    }
    if (conversion == 'f' && type == &type_double && value->op == OP_CONST)
        return build_unary(builder, OP_FPTRUNC, &type_float, value);
    if (conversion == 'f' && value->op == OP_FPEXT && ir_arg(value, 0)->type == &type_float)
        return ir_arg(value, 0);
    if (type->size % 4 == 0 || !type->bits || type_scalar(type)->bits >= 32)
        return value;
    if (type_is_float(type))
        value = build_unary(builder, OP_BITCAST, type_int(types, type->bits), value);
    if (type_scalar(value->type)->kind != KIND_INT)
        return value;
    return build_unary(
        builder, strchr("xXuo", conversion) ? OP_ZEXT : OP_SEXT,
        type->kind == KIND_VECTOR ? type_vector(types, &type_i32, type->count) : &type_i32, value);
}

/* A string is a wide integer, whose padding does not count. */
static uint64_t stored_size(const Inst *value) {
    return value->type->kind == KIND_INT ? align_up(type_store_size(value->type), 4)
                                         : value->type->size;
}

static void add_format(Rewriter *rewriter, Str format, uint32_t count, const InstVec *values) {
    static const char special[] = "\a\b\f\n\r\v", letters[] = "abfnrv";
    Arena *arena = rewriter->module->arena;
    Buffer text = {.arena = arena};
    buffer_printf(&text, "%u:%u:", rewriter->formats.count + 1, count);
    for (uint32_t i = 1; i < values->count; i++)
        buffer_printf(&text, "%llu:", (unsigned long long)stored_size(values->at[i]));
    for (size_t i = 0; i < format.length; i++) {
        const char *found = strchr(special, format.at[i]);
        if (found)
            buffer_printf(&text, "\\%c", letters[found - special]);
        else if (format.at[i] == ':')
            buffer_text(&text, "\\72");
        else
            buffer_char(&text, format.at[i]);
    }
    Metadata *string = NEW(arena, Metadata), *node = NEW(arena, Metadata);
    *string = (Metadata){.kind = METADATA_STRING, .string = {text.at, text.length}};
    *node = (Metadata){.kind = METADATA_NODE,
                       .count = 1,
                       .items = arena_copy(arena, (void *)&string, sizeof(Metadata *))};
    vec_push(arena, &rewriter->formats, node);
}

static Inst *allocate(Rewriter *rewriter, Builder *builder, uint64_t size) {
    static const Attributes no_attributes;
    Module *module = rewriter->module;
    const Type *result = type_pointer(&module->types, SPACE_GLOBAL);
    const Type *type = type_function(&module->types, result, (const Type *[]){&type_i32}, 1, false);
    if (!rewriter->allocate) {
        rewriter->allocate = module_add_global(module, GLOBAL_FUNCTION, STR("__printf_alloc"));
        rewriter->allocate->type = type;
        module_add_function(module, rewriter->allocate, type);
        rewriter->allocate->is_declaration = true;
    }
    Inst *args[] = {ir_global(builder->function, rewriter->allocate),
                    ir_const(builder->function, &type_i32, size)};
    Inst *call = abi_build(builder, OP_CALL, result, 0, 2, args);
    call->call = NEW(module->arena, CallInfo);
    *call->call = (CallInfo){
        .type = type, .attributes = &no_attributes, .params = NEW(module->arena, ParamInfo)};
    return call;
}

static void rewrite_call(Rewriter *rewriter, Function *function, Inst *call) {
    Arena *scratch = rewriter->module->scratch;
    Str format;
    if (call->arg_count < 2 || !constant_string(ir_arg(call, 1), &format))
        ir_fail(function, call, "the format of printf must be a constant string");
    Builder builder = builder_before(function, call);
    InstVec values = {0};
    vec_push(scratch, &values, ir_const(function, &type_i32, rewriter->formats.count + 1));
    uint64_t size = type_i32.size;
    Str rest = format;
    for (uint32_t i = 2; i < call->arg_count; i++) {
        char conversion = next_conversion(&rest);
        if (!conversion)
            break;
        vec_push(scratch, &values, stored_value(&builder, ir_arg(call, i), conversion));
        size += stored_size(vec_last(&values));
    }
    add_format(rewriter, format, call->arg_count - 2, &values);
    Inst *room = allocate(rewriter, &builder, size);
    Inst *is_full = build_compare(&builder, ICMP_EQ, room, ir_const(function, room->type, 0));
    Inst *result = call->uses && call->type == &type_i32
                       ? build_unary(&builder, OP_SEXT, &type_i32, is_full)
                       : ir_undef(function, call->type);
    Block *before = call->block, *after = ir_split_block(function, call);
    Block *fill = ir_new_block(function);
    builder.block = before;
    builder.before = NULL;
    build_branch(&builder, is_full, after, fill);
    builder.block = fill;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < values.count; offset += stored_size(values.at[i++]))
        abi_store_memory(&builder, values.at[i], room, offset, 4);
    build_jump(&builder, after);
    ir_replace(call, result);
}

static void set_formats(Rewriter *rewriter) {
    Module *module = rewriter->module;
    Metadata *list = NEW(module->arena, Metadata);
    *list = (Metadata){
        .kind = METADATA_NODE, .count = rewriter->formats.count, .items = rewriter->formats.at};
    for (uint32_t i = 0; i < module->metadata.count; i++) {
        if (str_is(module->metadata.at[i].name, "llvm.printf.fmts")) {
            module->metadata.at[i].node = list;
            return;
        }
    }
    vec_push(module->arena, &module->metadata, (NamedMetadata){STR("llvm.printf.fmts"), list});
}

void abi_rewrite_printf(Module *module) {
    Rewriter rewriter = {module, str_map_get(&module->globals_by_name, STR("printf")),
                         .allocate = str_map_get(&module->globals_by_name, STR("__printf_alloc"))};
    if (!rewriter.printf || !rewriter.printf->is_declaration || module_flag(module, "openmp"))
        return;
    const Metadata *old = metadata_find(&module->metadata, "llvm.printf.fmts");
    for (uint32_t i = 0; old && i < old->count; i++)
        vec_push(module->arena, &rewriter.formats, old->items[i]);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        if (!function)
            continue;
        InstVec calls = {0};
        for_each_block (block, function)
            for_each_inst (inst, block)
                if (inst->op == OP_CALL && ir_arg(inst, 0)->op == OP_GLOBAL &&
                    ir_arg(inst, 0)->global == rewriter.printf)
                    vec_push(module->scratch, &calls, inst);
        for (uint32_t j = 0; j < calls.count; j++)
            rewrite_call(&rewriter, function, calls.at[j]);
        if (calls.count)
            cfg_analyze(function);
    }
    if (rewriter.formats.count)
        set_formats(&rewriter);
}
