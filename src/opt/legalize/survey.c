/* The two choices that depend on a value's users: whether a phi stays one tuple, and whether a
 * short load extends with the sign. One scan answers both, and most functions never need it. */
#include "opt/legalize/legalize.h"

typedef struct Note {
    uint32_t parent; /* the id + 1 of another member of a tuple's web of phis, or 0 */
    int32_t
        interest; /* a web's root: users that want a tuple. A load: signed less unsigned users */
} Note;

typedef struct Survey {
    Inst *const *first; /* each block's source instructions */
    Note *notes;        /* by id */
} Survey;

void legal_prepare_survey(Legalizer *l, Inst *const *first) {
    l->survey = NEW(l->function->scratch, Survey);
    l->survey->first = first;
}

static bool is_tuple(const Type *type) {
    return type->bits > 64 && type->bits % 32 == 0 && type->bits <= LARGEST_TUPLE * 32;
}

static Note *root_of(Note *notes, const Inst *value) {
    Note *note = &notes[value->id];
    while (note->parent) {
        Note *parent = &notes[note->parent - 1];
        note->parent = parent->parent ? parent->parent : note->parent;
        note = parent;
    }
    return note;
}

static void join_web(Note *notes, const Inst *phi) {
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        const Inst *arg = ir_arg(phi, i);
        Note *root = root_of(notes, phi), *other = root_of(notes, arg);
        if (!arg->block || root == other)
            continue;
        other->parent = (uint32_t)(root - notes) + 1;
        root->interest += other->interest;
    }
}

static bool works_on_tuples(const Inst *inst) {
    if (inst->op == OP_EXTRACT_ELEMENT || inst->op == OP_INSERT_ELEMENT)
        return legal_indexes_registers(ir_arg(inst, 0)->type, ir_arg(inst, inst->arg_count - 1));
    return op_is(inst->op, OPF_OPAQUE);
}

/* 1 if the instruction wants its arguments extended with the sign, -1 if with zeros. */
static int sign_vote(const Inst *inst) {
    switch (inst->op) {
    case OP_SEXT:
    case OP_SITOFP:
    case OP_SDIV:
    case OP_SREM:
    case OP_ASHR:
    case OP_SMIN:
    case OP_SMAX:
    case OP_ABS:
    case OP_SADD_SAT:
    case OP_SSUB_SAT:
        return 1;
    case OP_ZEXT:
    case OP_UITOFP:
    case OP_UDIV:
    case OP_UREM:
    case OP_LSHR:
    case OP_UMIN:
    case OP_UMAX:
        return -1;
    case OP_ICMP:
        return inst->imm >= ICMP_SGT ? 1 : inst->imm > ICMP_NE ? -1 : 0;
    default:
        return 0;
    }
}

static void note_instruction(Note *notes, const Inst *inst) {
    if (inst->op == OP_PHI) {
        if (is_tuple(inst->type))
            join_web(notes, inst);
    } else if (works_on_tuples(inst)) {
        root_of(notes, inst)->interest++;
        for (uint32_t i = 0; i < inst->arg_count; i++)
            if (is_tuple(ir_arg(inst, i)->type))
                root_of(notes, ir_arg(inst, i))->interest++;
    } else {
        int vote = sign_vote(inst);
        for (uint32_t i = 0; vote && i < inst->arg_count; i++)
            if (ir_arg(inst, i)->type->bits <= 16)
                notes[ir_arg(inst, i)->id].interest += vote;
    }
}

static Note *notes_of(Legalizer *l) {
    Survey *survey = l->survey;
    if (!survey->notes) {
        survey->notes = NEW_ARRAY(l->function->scratch, Note, l->source_count);
        for (uint32_t b = 0; b < l->function->blocks.count; b++)
            for (const Inst *inst = survey->first[b]; inst; inst = inst->next)
                note_instruction(survey->notes, inst);
    }
    return survey->notes;
}

bool legal_phi_stays_whole(Legalizer *l, const Inst *phi) {
    return is_tuple(phi->type) && root_of(notes_of(l), phi)->interest > 0;
}

bool legal_load_wants_sign(Legalizer *l, const Inst *load) {
    return !l->is_hasty && load->type->kind == KIND_INT && notes_of(l)[load->id].interest > 0;
}
