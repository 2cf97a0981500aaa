/* Random control flow, functions and whole programs. Every cycle counts down, so all of them end.
 * Blocks are written in the order in which a wave should run them, a loop's latch last. */
#include "generator.h"

enum { DEEPEST = 4, MOST_NODES = 5, LABEL_LIMIT = 64 };

static void statements(Generator *g, unsigned most);

/* ---- Blocks and phis ---- */

static Label *new_label(Generator *g) {
    Label *label = NEW(g->arena, Label);
    label->number = g->label_count++;
    label->text.arena = g->arena;
    return label;
}

/* Gives the target's number. */
static unsigned edge_to(Generator *g, Label *target) {
    size_t size = g->variable_count * sizeof(Value);
    Edge *edge = arena_alloc(g->arena, sizeof(Edge) + size);
    edge->from = g->label->number;
    memcpy(edge->variables, g->variables, size);
    vec_push(g->arena, &target->edges, edge);
    return target->number;
}

static void jump(Generator *g, Label *target) {
    emit(g, NULL, "br label %b$u", edge_to(g, target));
}

static void branch(Generator *g, Value which, Label *a, Label *b) {
    if (one_in(g, 2))
        emit(g, NULL, "br $w, label %b$u, label %b$u", which, edge_to(g, a), edge_to(g, b));
    else
        emit(g, NULL, "br $w, label %b$u, label %b$u", binary_number(g, "xor", which, 1),
             edge_to(g, b), edge_to(g, a));
}

/* `changing` is the set of variables that edges yet to come may bring anew. */
static void enter(Generator *g, Label *label, uint64_t changing) {
    g->label = label;
    vec_push(g->arena, &g->labels, label);
    for (unsigned i = 0; i < g->variable_count && label->edges.count; i++) {
        Value *variable = &g->variables[i];
        *variable = label->edges.at[0]->variables[i];
        for (unsigned e = 1; e < label->edges.count; e++)
            changing |= (uint64_t)(label->edges.at[e]->variables[i].text != variable->text) << i;
        if (changing >> i & 1)
            *variable = (Value){variable->type, str_format(g->arena, "%%v%u", g->names++).at,
                                g->uniform_variables >> i & 1};
    }
    label->phis = changing;
    label->phi_values = arena_copy(g->arena, g->variables, g->variable_count * sizeof(Value));
}

static void write_labels(Generator *g, Buffer *out) {
    for (unsigned l = 0; l < g->labels.count; l++) {
        const Label *label = g->labels.at[l];
        append_text(g, out, "b$u:\n", label->number);
        for_each_bit (i, &label->phis, 1) {
            append_text(g, out, "  $v = phi $t", label->phi_values[i], label->phi_values[i].type);
            for (unsigned e = 0; e < label->edges.count; e++)
                append_text(g, out, "$s [ $v, %b$u ]", e ? "," : "",
                            label->edges.at[e]->variables[i], label->edges.at[e]->from);
            buffer_char(out, '\n');
        }
        buffer_bytes(out, label->text.at, label->text.length);
    }
    buffer_text(out, "}\n");
}

/* ---- Control flow ---- */

/* The same for every work-item of the launch. */
static Value launch_bits(Generator *g, unsigned count) {
    Value bits = {&type_i32, "%choices", true};
    return binary_number(g, "and", binary_number(g, "lshr", bits, below(g, 28)), low_bits(count));
}

/* Notes in the region whether all work-items still agree. */
static Value decision(Generator *g) {
    g->wants_uniform = one_in(g, 3);
    if (!g->result && one_in(g, g->has_barriers && g->region.all_arrive ? 2 : 8))
        return convert(g, launch_bits(g, 1), &type_i1);
    g->region.all_arrive = false;
    return condition(g);
}

static void arm(Generator *g, Label *label, Label *next) {
    uint32_t pool = g->pool.count;
    enter(g, label, 0);
    statements(g, 3);
    jump(g, next);
    g->pool.count = pool;
}

/* A further variable, for the length of a statement, that no other assigns. */
static unsigned add_variable(Generator *g, Value start) {
    unsigned index = g->variable_count++;
    g->variables[index] = start;
    g->uniform_variables &= low_bits(index);
    g->uniform_variables |= (uint64_t)start.is_uniform << index;
    return index;
}

/* An access through a phi of two pointers. */
static void choose_pointer(Generator *g) {
    Value first = writable_pointer(g, 16, has(g, USE_FLAT));
    if (!first.type)
        return;
    Label *other = new_label(g);
    Label *join = new_label(g);
    unsigned index = add_variable(g, first);
    branch(g, decision(g), other, join);
    uint32_t pool = g->pool.count;
    enter(g, other, 0);
    Value second = writable_pointer(g, 16, has(g, USE_FLAT));
    g->variables[index] = second.type == first.type ? second : first;
    jump(g, join);
    g->pool.count = pool;
    enter(g, join, 0);
    access_at(g, g->variables[--g->variable_count]);
}

static void if_statement(Generator *g) {
    Label *then = new_label(g);
    Label *join = new_label(g);
    Label *otherwise = one_in(g, 2) ? new_label(g) : join;
    branch(g, decision(g), then, otherwise);
    uint32_t pool = g->pool.count;
    if (one_in(g, 4)) { /* "a && b" */
        enter(g, then, 0);
        then = new_label(g);
        branch(g, decision(g), then, otherwise);
    }
    arm(g, then, join);
    g->pool.count = pool;
    if (otherwise != join)
        arm(g, otherwise, join);
    enter(g, join, 0);
}

static void switch_statement(Generator *g) {
    Label *arms[MOST_NODES + 1];
    unsigned count = 1 + below(g, MOST_NODES);
    for (unsigned i = 0; i <= count; i++)
        arms[i] = new_label(g);
    g->region.all_arrive = g->region.converges = false;
    g->wants_uniform = one_in(g, 3);
    const Type *type = type_scalar(any_type(g));
    type = type->kind == KIND_INT && type->bits >= 8 ? type : &type_i32;
    uint64_t first = one_in(g, 2) ? 0 : below(g, 100) - UINT64_C(50);
    Value value = binary_number(g, "add", convert(g, small_index(g, 8), type), first);
    Buffer cases = {.arena = g->arena};
    for (unsigned i = 0, made = 0; i < 8; i++)
        if (one_in(g, 2) || 8 - i <= count - MIN(made, count))
            append_text(g, &cases, " $w, label %b$u", number(g, type, first + i),
                        edge_to(g, arms[made++ % (count + 1)]));
    buffer_char(&cases, '\0');
    emit(g, NULL, "switch $w, label %b$u [$s ]", value, edge_to(g, arms[below(g, count + 1)]),
         cases.at);
    for (unsigned i = 0; i < count; i++)
        arm(g, arms[i], arms[one_in(g, 4) ? i + 1 : count]);
    enter(g, arms[count], 0);
}

static uint64_t choose_changing(Generator *g) {
    uint64_t some = random_next(&g->random);
    g->region.writable &= one_in(g, 2) ? UINT64_MAX : some;
    return g->region.writable | UINT64_C(1) << (g->variable_count - 1);
}

static Value trip_count(Generator *g) {
    g->wants_uniform = one_in(g, 3);
    if (one_in(g, 4))
        return number(g, &type_i32, 1 + below(g, 3));
    if (!g->result && one_in(g, g->has_barriers ? 2 : 5))
        return launch_bits(g, 2);
    g->region.all_arrive = false;
    return small_index(g, 4);
}

/* Pointers that a loop advances. */
static void add_cursors(Generator *g) {
    bool is_flat = has(g, USE_FLAT) && one_in(g, 3);
    for (unsigned count = one_in(g, 3) ? 1 + below(g, 2) : 0; count--;) {
        Value cursor = writable_pointer(g, AREA_BYTES, is_flat);
        if (cursor.type)
            add_variable(g, cursor);
    }
}

static void loop_statement(Generator *g) {
    Label *header = new_label(g);
    Label *latch = new_label(g);
    Label *done = new_label(g);
    Value trips = trip_count(g);
    unsigned first_cursor = g->variable_count;
    add_cursors(g);
    unsigned counter = add_variable(g, number(g, &type_i32, 0));
    bool tests_first = one_in(g, 3);
    uint32_t pool = g->pool.count;
    g->region.next_round = latch;
    g->region.exits[1] = g->region.exits[0];
    g->region.exits[0] = done;
    jump(g, header);
    enter(g, header, choose_changing(g) | (low_bits(counter) & ~low_bits(first_cursor)));
    g->region.round = g->variables[counter];
    if (tests_first) {
        Label *body = new_label(g);
        branch(g, emit(g, &type_i1, "icmp ult $w, $v", g->variables[counter], trips), body, done);
        enter(g, body, 0);
    }
    statements(g, 4);
    jump(g, latch);
    g->pool.count = pool;
    enter(g, latch, 0);
    for (unsigned i = first_cursor; i < counter; i++) {
        Value *cursor = &g->variables[i];
        access_at(g, *cursor);
        *cursor = emit(g, cursor->type, "getelementptr inbounds i8, $w, i32 16", *cursor);
    }
    Value round = g->variables[counter];
    g->variables[counter] = binary_number(g, one_in(g, 2) ? "add" : "add nuw nsw", round, 1);
    if (tests_first)
        jump(g, header);
    else
        branch(g, emit(g, &type_i1, "icmp ult $w, $v", round, trips), header, done);
    g->pool.count = pool;
    enter(g, done, 0);
    vec_push(g->arena, &g->pool, g->variables[--g->variable_count]);
    g->variable_count = first_cursor;
}

/* Blocks that each go on to the next or, while the counter lasts, to any. */
static void tangle(Generator *g) {
    Label *nodes[MOST_NODES + 1];
    unsigned count = 2 + below(g, MOST_NODES - 1);
    for (unsigned i = 0; i <= count; i++)
        nodes[i] = new_label(g);
    g->region.all_arrive = g->region.converges = false;
    unsigned counter = add_variable(g, number(g, &type_i32, 0));
    uint64_t changing = choose_changing(g);
    Value which = decision(g);
    branch(g, which, nodes[0], nodes[1 + below(g, count - 1)]);
    uint32_t pool = g->pool.count;
    for (unsigned i = 0; i < count; i++) {
        enter(g, nodes[i], changing);
        statements(g, 2);
        unsigned target = below(g, count + 1);
        g->variables[counter] = binary_number(g, "add", g->variables[counter], 1);
        which = decision(g);
        if (target <= i)
            which = binary(g, "and", which,
                           emit(g, &type_i1, "icmp ult $w, $u", g->variables[counter], count + 3));
        branch(g, which, nodes[target], nodes[i + 1]);
        g->pool.count = pool;
    }
    enter(g, nodes[count], 0);
    vec_push(g->arena, &g->pool, g->variables[--g->variable_count]);
}

static void leave_function(Generator *g, unsigned outputs) {
    const Type *type = g->result;
    if (!type) {
        for (unsigned i = 0; i < outputs; i++)
            output(g, g->variables[i]);
        emit(g, NULL, "ret void");
        return;
    }
    bool is_struct = type->kind == KIND_STRUCT;
    unsigned members = is_struct ? (unsigned)type->count : 1;
    Value result = {type, "poison", true};
    for (unsigned m = 0; m < members; m++) {
        Value member = expression(g, is_struct ? type->fields[m] : type, 0);
        for (unsigned i = m; i < outputs; i += members)
            member = blend(g, member, g->variables[i]);
        result = is_struct ? emit(g, type, "insertvalue $w, $w, $u", result, member, m) : member;
    }
    emit(g, NULL, "ret $w", result);
}

/* Break, continue or return, for some lanes. */
static void early_exit(Generator *g) {
    Region outside = g->region;
    Label *targets[] = {outside.next_round, outside.exits[0], outside.exits[0], outside.exits[1]};
    Label *target = ANY_OF(g, targets);
    Label *next = new_label(g);
    Value which = decision(g);
    if (one_in(g, 2))
        which = binary(g, "and", which, decision(g));
    if (target && one_in(g, 2)) {
        branch(g, which, target, next);
    } else {
        Label *leaving = new_label(g);
        uint32_t pool = g->pool.count;
        branch(g, which, leaving, next);
        enter(g, leaving, 0);
        g->region.converges = false;
        simple_statement(g);
        if (target)
            jump(g, target);
        else
            leave_function(g, g->result ? 1 : 2);
        g->pool.count = pool;
    }
    enter(g, next, 0);
}

static void statement(Generator *g) {
    Region outside = g->region;
    bool may_nest = g->region.depth++ < DEEPEST && g->label_count < LABEL_LIMIT;
    unsigned kind = may_nest ? below(g, 20) : 20;
    if (kind < 3 && has(g, USE_BRANCHES))
        if_statement(g);
    else if (kind >= 3 && kind < 5 && has(g, USE_LOOPS))
        loop_statement(g);
    else if (kind == 5 && has(g, USE_SWITCHES))
        switch_statement(g);
    else if (kind == 6 && has(g, USE_IRREDUCIBLE))
        tangle(g);
    else if (kind >= 7 && kind < (outside.next_round ? 11U : 8U) && has(g, USE_EXITS) &&
             !g->has_barriers)
        early_exit(g);
    else if (kind == 11 && has(g, USE_BRANCHES) && one_in(g, 2))
        choose_pointer(g);
    else
        simple_statement(g);
    g->region = outside;
}

static void statements(Generator *g, unsigned most) {
    for (unsigned count = 1 + below(g, most); count-- && g->fuel-- > 0;)
        statement(g);
}

/* ---- Functions ---- */

static void begin_function(Generator *g, const Type *result) {
    g->result = result;
    g->labels.count = g->pool.count = 0;
    g->names = g->label_count = g->variable_count = g->area_count = 0;
    g->wants_uniform = false;
    g->region = (Region){0};
    enter(g, new_label(g), 0);
    g->item = (Value){&type_i32, "%item", false};
    if (!result || one_in(g, 3)) {
        emit(g, NULL, "%item = call i32 @llvm.amdgcn.workitem.id.x()");
        vec_push(g->arena, &g->pool, g->item);
    }
}

static void body(Generator *g, unsigned variables, int fuel) {
    g->uniform_variables = random_next(&g->random);
    g->uniform_variables &= one_in(g, 4) ? UINT64_MAX : random_next(&g->random);
    for (unsigned count = has(g, USE_PRIVATE) ? below(g, 3) : 0; count--;)
        add_private_area(g);
    for (uint64_t bytes = 0; g->variable_count < variables;) {
        enum { VLIW_BYTES = 320 }; /* there nothing is spilled */
        const Type *type = any_type(g);
        bytes += type->kind == KIND_VECTOR ? type->count * MAX(type->element->size, 4) : type->size;
        if (for_vliw(g) && bytes > VLIW_BYTES)
            type = &type_i32;
        g->wants_uniform = g->uniform_variables >> g->variable_count & 1;
        Value value = g->result || one_in(g, 4) ? expression(g, type, 1) : load_input(g, type);
        g->variables[g->variable_count++] = value;
    }
    g->region = (Region){
        .writable = low_bits(variables), .all_arrive = !g->result, .converges = !g->result};
    for (g->fuel = fuel; g->fuel > 0;)
        statements(g, 1);
    leave_function(g, variables);
}

static const char *helper_function(Generator *g, const Type *type, const char *attributes) {
    const char *name = str_format(g->arena, "@f%zu", g->module.length).at;
    Buffer *out = &g->module;
    begin_function(g, type->element);
    append_text(g, out, "define $s$t $s(", one_in(g, 3) ? "" : "internal ", type->element, name);
    for (unsigned i = 0; i < type->count; i++) {
        Value parameter = {type->fields[i], str_format(g->arena, "%%p%u", i).at, false};
        append_text(g, out, "$s$t $s$v", i ? ", " : "", parameter.type,
                    parameter.type->space == SPACE_PRIVATE ? BYVAL " " : "", parameter);
        if (parameter.type->kind == KIND_POINTER)
            g->areas[g->area_count++] =
                (Area){parameter, AREA_BYTES, NULL, true, parameter.type->space == SPACE_FLAT};
        else
            vec_push(g->arena, &g->pool, parameter);
    }
    append_text(g, out, ") $s#0 {\n", attributes);
    unsigned variables = 1 + below(g, has(g, USE_PRESSURE) ? 12 : 3);
    body(g, variables, 1 + (int)below(g, 5));
    write_labels(g, out);
    return name;
}

/* A tail call, with parameters of one type exchanged. */
static const char *forwarder(Generator *g, const Callee *callee) {
    const Type *type = callee->type;
    const char *name = str_format(g->arena, "@f%zu", g->module.length).at;
    append_text(g, &g->module, "define internal $t $s(", type->element, name);
    for (unsigned i = 0; i < type->count; i++)
        append_text(g, &g->module, "$s$t %p$u", i ? ", " : "", type->fields[i], i);
    append_text(g, &g->module, ") #0 {\nb0:\n  %v0 = tail call $t $s(", type->element,
                callee->name);
    for (unsigned i = 0; i < type->count; i++) {
        unsigned other = below(g, type->count);
        append_text(g, &g->module, "$s$t %p$u", i ? ", " : "", type->fields[i],
                    type->fields[other] == type->fields[i] ? other : i);
    }
    append_text(g, &g->module, ")\n  ret $t %v0\n}\n", type->element);
    return name;
}

static void add_callee(Generator *g) {
    static const char *const attributes[] = {"", "noinline ", "noinline ", "alwaysinline "};
    const Type *fields[12];
    for (unsigned i = 0; i < COUNT_OF(fields); i++)
        fields[i] = any_type(g);
    const Type *result = one_in(g, 3) ? type_struct(&g->types, fields + 9, 3, false) : any_type(g);
    if (has(g, USE_FLAT) && one_in(g, 2))
        fields[1] = type_pointer(&g->types, SPACE_FLAT);
    bool copies = has(g, USE_PRIVATE) && one_in(g, 3);
    if (copies)
        fields[1] = type_pointer(&g->types, SPACE_PRIVATE);
    unsigned count = 1 + below(g, one_in(g, 4) ? COUNT_OF(fields) : 3);
    Callee callee = {.type = type_function(&g->types, result, fields, count, false),
                     .copies = copies};
    callee.name = helper_function(g, callee.type, ANY_OF(g, attributes));
    if (one_in(g, 3) && !for_vliw(g))
        callee.twin =
            copies || one_in(g, 2) ? helper_function(g, callee.type, "") : forwarder(g, &callee);
    vec_push(g->arena, &g->callees, callee);
}

static void kernel(Generator *g) {
    const Type *const scalars[] = {&type_i32, &type_i64, &type_i16, &type_i8,
                                   type_vector(&g->types, &type_i16, 3)};
    Settings *settings = g->settings;
    Buffer head = {.arena = g->arena};
    begin_function(g, NULL);

    const char *alias = one_in(g, 2) ? "noalias " : "";
    append_text(g, &head,
                "define amdgpu_kernel void @test(ptr addrspace(1) $s%out, "
                "ptr addrspace(1) $s%in, ptr addrspace(1) %counters, i32 %zero, i32 %choices",
                alias, alias);
    for (unsigned i = 0, count = 1 + below(g, 4); i < count; i++) {
        Value parameter = {ANY_OF(g, scalars), str_format(g->arena, "%%p%u", i).at, true};
        if (parameter.type->kind == KIND_VECTOR && !has(g, USE_VECTORS))
            parameter.type = &type_i32;
        append_text(g, &head, ", $w", parameter);
        vec_push(g->arena, &g->pool, parameter);
    }
    Value group = emit(g, &type_i32, "call i32 @llvm.amdgcn.workgroup.id.x()");
    Value index = binary(g, "add", binary_number(g, "mul", group, settings->block), g->item);
    vec_push(g->arena, &g->pool, group);
    vec_push(g->arena, &g->pool,
             binary_number(g, "lshr", binary_number(g, "mul", index, 0x9e3779b1), 7));
    Label *entry = g->label;
    size_t own_at = entry->text.length;
    g->out = (Value){type_pointer(&g->types, SPACE_GLOBAL), "%own", false};
    add_kernel_areas(g);
    unsigned variables = has(g, USE_PRESSURE) ? 10 + below(g, 40) : 2 + below(g, 5);
    body(g, variables, 2 + (int)below(g, one_in(g, 8) ? 50 : 16));

    /* Only now is it known how much each work-item writes. */
    settings->stride = (unsigned)align_up(settings->stride, 16);
    Buffer text = {.arena = g->arena};
    buffer_bytes(&text, entry->text.at, own_at);
    append_text(g, &text, "  %own = getelementptr inbounds [$u x i8], ptr addrspace(1) %out, $w\n",
                settings->stride, index);
    append_text(g, &text, "  %stride = add i32 $u, 0\n", settings->stride);
    append_text(g, &text, "  %group = getelementptr [$u x i8], ptr addrspace(1) %out, $w\n",
                settings->stride * settings->block, group);
    buffer_bytes(&text, entry->text.at + own_at, entry->text.length - own_at);
    entry->text = text;
    buffer_bytes(&g->module, head.at, head.length);
    if (one_in(g, 4))
        buffer_text(&g->module, ") #0 {\n");
    else
        append_text(g, &g->module, ") #0 \"amdgpu-flat-work-group-size\"=\"1,$u\" {\n",
                    settings->block);
    write_labels(g, &g->module);
}

static const Type *random_type(Generator *g) {
    static const Type *const floats[] = {&type_float,  &type_float,  &type_half,  &type_half,
                                         &type_double, &type_double, &type_bfloat};
    static const Type *const narrow[] = {&type_i1, &type_i8, &type_i16, &type_i16};
    static const unsigned lengths[] = {2, 2, 2, 3, 4, 4, 4, 5, 7, 8, 16, 1};
    const Type *type = &type_i32;
    unsigned kind = below(g, 8);
    if (kind < 3 && has(g, USE_FLOATS))
        type = floats[below(g, COUNT_OF(floats) - for_vliw(g))];
    else if (kind >= 2 && kind < 5 && has(g, USE_NARROW))
        type = ANY_OF(g, narrow);
    else if (kind >= 4 && kind < 7 && has(g, USE_WIDE))
        type = one_in(g, 5) ? &type_i128 : &type_i64;
    else if (kind >= 6 && has(g, USE_ODD))
        type = type_int(&g->types, 1 + below(g, one_in(g, 3) ? 128 : 64));
    unsigned length = ANY_OF(g, lengths);
    if (has(g, USE_VECTORS) && one_in(g, 2) && length * type->size <= 64)
        type = type_vector(&g->types, type, length);
    return type;
}

Str generate_kernel(Arena *arena, Settings *settings, unsigned without) {
    Generator generator = {.arena = arena,
                           .types = {.arena = arena},
                           .random = hash_mix(settings->seed, 1),
                           .settings = settings,
                           .module = {.arena = arena}};
    Generator *g = &generator;
    for (unsigned feature = 0; feature < USE_COUNT; feature++) {
        unsigned odds = feature <= USE_LOOPS ? 6 : feature >= USE_CALLS ? 2 : 4;
        g->features |= (unsigned)(below(g, 8) < odds) << feature;
    }
    g->target = target_create(arena->context, triple_of(str_of(settings->processor)),
                              str_of(settings->processor), settings_features(arena, settings));
    g->features &= ~without;
    if (for_vliw(g))
        g->features &= ~(1U << USE_BUFFERS | 1U << USE_LANES);
    if (!target_has(&g->target, FEATURE_FLAT))
        g->features &= ~(1U << USE_FLAT);
    if (target_has(&g->target, FEATURE_TG_SPLIT)) /* a group that may be split has no LDS */
        g->features &= ~(1U << USE_LDS);
    unsigned most_items = one_in(g, 4) ? 130 : one_in(g, 2) ? settings->wave : 16;
    settings->block = one_in(g, 4) ? settings->wave : 1 + below(g, most_items);
    settings->groups = one_in(g, 6) ? 2 : 1;
    settings->stride = 0;
    g->palette_count = 1 + below(g, 5);
    g->flushes = one_in(g, 4) || for_vliw(g);
    for (unsigned i = 0; i < g->palette_count; i++) {
        g->palette[i] = random_type(g);
        g->flushes &= type_scalar(g->palette[i]) != &type_bfloat;
    }
    append_text(g, &g->module, "attributes #0 = { nounwind $s}\n",
                g->flushes ? "\"denormal-fp-math-f32\"=\"preserve-sign\" " : "");
    for (unsigned count = has(g, USE_CALLS) ? 1 + below(g, 2) : 0; count--;)
        add_callee(g);
    kernel(g);
    return (Str){g->module.at, g->module.length};
}

unsigned generate_features(Context *context, Str names) {
#define X(name, text) " " text
    static const char all[] = FEATURES(X);
#undef X
    unsigned set = 0;
    while (names.length) {
        Str name = str_split(&names, ',');
        Str rest = str_of(all + 1);
        unsigned feature = 0;
        while (feature < USE_COUNT && !str_equal(str_split(&rest, ' '), name))
            feature++;
        if (feature == USE_COUNT)
            fail(context, "there is no feature '%.*s'; the features are%s", STR_ARG(name), all);
        set |= 1U << feature;
    }
    return set;
}
