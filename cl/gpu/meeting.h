/* How the work-groups that share a slab merge their partials inside one launch.
 *
 * A letter is 16 bytes that move as one: three fields, and the launch's tag, which shows that it has come.
 * So a reader polls the data itself, with no counter or fence, and nothing needs resetting between launches.
 * Each part posts a letter for each channel. With few parts every part then merges them all. With many,
 * each has the duty to merge `duty_width` channels and post their totals, which all collect.
 *
 * Nothing promises that the parts run at once, so every wait ends after `patience` polls and names a job
 * that is missing. The waiter does that job itself and gets the same bits as its owner would.
 */
#if SHARES_SLABS
#define NONE 0xffffffffu

INLINE uint4 read_letter(GLOBAL const uint4 *from) {
#if PTX
    uint4 letter;
    asm volatile("{.reg .b128 r; .reg .b64 l, h; ld.relaxed.gpu.global.b128 r, [%4]; mov.b128 {l, h}, r;"
                 "mov.b64 {%0, %1}, l; mov.b64 {%2, %3}, h;}"
                 : "=r"(letter.x), "=r"(letter.y), "=r"(letter.z), "=r"(letter.w)
                 : "l"(from)
                 : "memory");
    return letter;
#else
    return *(volatile GLOBAL const uint4 *)from;
#endif
}

INLINE void post_letter(const Args *a, GLOBAL uint4 *to, Record r) {
#if PTX
    asm volatile("{.reg .b128 r; .reg .b64 l, h; mov.b64 l, {%0, %1}; mov.b64 h, {%2, %3}; mov.b128 r, {l, h};"
                 "st.relaxed.gpu.global.b128 [%4], r;}" ::"r"(as_uint(r.field[0])),
                 "r"(as_uint(r.field[1])), "r"(as_uint(r.field[2])), "r"((uint)a->tag), "l"(to)
                 : "memory");
#else
    *(volatile GLOBAL uint4 *)to = (uint4)(as_uint(r.field[0]), as_uint(r.field[1]), as_uint(r.field[2]), a->tag);
#endif
}

INLINE void device_fence(void) {
#if PTX
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

INLINE Record open_letter(uint4 letter, count_t count) {
    const Record r = {{as_float(letter.x), as_float(letter.y), as_float(letter.z)}, count};
    return r;
}

/* A letter has no room for its count, which follows from the part where no line is masked or padded. */
INLINE count_t part_count(const Args *a, uint part) {
    const int last = (int)a->last_rows - (int)(part * a->height);
    return ((index_t)(a->steps - 1) * a->height + MAX(0, MIN(last, (int)a->height))) * (ALONG ? VECT : 1);
}

typedef struct {
    GLOBAL uint4 *letters; /* [parts + 1][ic_block]; the last row has the totals */
    uint part, channels, patience;
} Meeting;

/* Ranks missing jobs in an order of each waiter's own, so that waiters spread over them. */
INLINE uint claim(const Meeting *m, uint job) {
    return (job * 40503u + m->part * 25717u) * (job + 77u) << 16 | (job + 1);
}

/* The one missing job that the whole work-group takes on, or NONE. */
INLINE uint agree(Meeting *m, uint wish, LOCAL Commons *commons) {
    if (wish) atomic_max(&commons->words[0], wish);
    SYNC();
    const uint agreed = commons->words[0];
    if (!agreed) return NONE;
    SYNC();
    if (LOCAL_ID == 0) commons->words[0] = 0;
    SYNC();
    m->patience = 0;
    return (agreed & 0xffff) - 1;
}

/* Posts a channel's partial as that of `part`. In place, a part's rows change once its own letters are
 * out, so a stand-in posts only if, after reading the rows, it still finds no letter. */
INLINE void post_part(const Args *a, const Meeting *m, uint part, Record partial) {
    GLOBAL uint4 *to = m->letters + part * a->ic_block + LOCAL_ID;
    if (part != m->part) {
        device_fence();
        if (read_letter(to).w == (uint)a->tag) return;
    }
    post_letter(a, to, partial);
#define OVERWRITES(name) (a->name == a->src || a->name == a->diff_dst || a->name == a->residual)
    if (BACKWARD ? OVERWRITES(diff_src) || (RESIDUAL && OVERWRITES(diff_residual)) : a->dst == a->src)
        device_fence();
}

/* Merges all parts of a duty's channel i into work-item i's `total`. Returns NONE, or a part that has not posted. */
INLINE uint gather(const Args *a, Meeting *m, uint duty, Record *total, LOCAL Commons *commons) {
    const uint width = a->duty_width, rows = (a->parts + LETTERS - 1) / LETTERS;
    const uint row = DIVIDE(LOCAL_ID, duty_width), column = LOCAL_ID - row * width, c = duty * width + column;
    const uint parts = row < rows && c < m->channels ? a->parts : 0;
    uint4 letters[LETTERS];
    uint waiting, wish = 0, polls = 0;
    EACH(i, LETTERS) letters[i].x = letters[i].y = letters[i].z = 0;
    EACH(i, LETTERS) letters[i].w = (uint)a->tag - (row + i * rows < parts);
    do {
        waiting = 0;
        EACH(i, LETTERS)
        if (letters[i].w != (uint)a->tag) letters[i] = read_letter(m->letters + ((row + i * rows) * a->ic_block + c));
        EACH(i, LETTERS) waiting |= letters[i].w ^ (uint)a->tag;
    } while (waiting && polls++ < m->patience);
    if (waiting) EACH(i, LETTERS) if (letters[i].w != (uint)a->tag) wish = MAX(wish, claim(m, row + i * rows));
    const uint missing = agree(m, wish, commons);
    if (missing != NONE) return missing;
    Few few = start_few(open_letter(letters[0], part_count(a, row)));
    EACH(i, LETTERS) {
        const uint part = row + i * rows;
        if (i) take(&few, open_letter(letters[i], part < parts ? part_count(a, part) : 0), true);
    }
    *total = merge_columns(commons->u.cells + LOCAL_ID, width, close_few(few), row, rows, true);
    return NONE;
}

/* Sets `total` in work-item i to that of channel i. Returns NONE, or a part that the caller must reduce and
 * post before it calls again. */
INLINE uint meet(const Args *a, Meeting *m, uint *duty, Record *total, LOCAL Commons *commons) {
    const uint width = a->duty_width;
    GLOBAL uint4 *totals = m->letters + a->parts * a->ic_block;
    if (LOCAL_ID == 0) commons->words[0] = 0;
    SYNC();
    for (;;) {
        if (*duty * width < m->channels) {
            const uint missing = gather(a, m, *duty, total, commons), c = *duty * width + LOCAL_ID;
            if (missing != NONE) return missing;
            if (width == a->ic_block) return NONE;
            if (LOCAL_ID < width && c < m->channels) post_letter(a, totals + c, *total);
        }
        uint wish = 0, polls = 0;
        if (LOCAL_ID < m->channels) {
            uint4 letter;
            do letter = read_letter(totals + LOCAL_ID);
            while (letter.w != (uint)a->tag && polls++ < m->patience);
            if (letter.w != (uint)a->tag) wish = claim(m, DIVIDE(LOCAL_ID, duty_width));
            *total = open_letter(letter, a->outer * a->inner);
        }
        *duty = agree(m, wish, commons);
        if (*duty == NONE) return NONE;
    }
}

/* Parameter gradients are summed over a few samples with no second launch and no wait for other work: each
 * sample posts its share of a channel and then draws a ticket, and the last to draw finds them all posted.
 * The tickets lie at the start of the mailbox, and the last draw returns a counter to 0. */
INLINE GLOBAL uint4 *share_letter(const Args *a, uint b, uint c) {
    return ARRAY(uint4, mailbox) + a->first_share + b * a->ic + c;
}

INLINE uint post_share(const Args *a, Channel ch, Partial gradients) {
    GLOBAL uint *counter = ARRAY(uint, mailbox) + ch.c;
    post_letter(a, share_letter(a, ch.b, ch.c), to_record(gradients));
#if PTX
    uint ticket;
    asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(ticket)
                 : "l"(counter), "r"(a->batch - 1)
                 : "memory");
#else
    const uint ticket = atomic_inc(counter);
    if (ticket == a->batch - 1) atomic_xchg(counter, 0);
#endif
    return ticket;
}

INLINE Partial sum_shares(const Args *a, uint c) {
    Partial total = no_values();
    ROLLED for (uint first = 0; first < a->batch; first += 4) {
        uint4 letters[4];
        EACH(i, 4) letters[i] = read_letter(share_letter(a, MIN(first + i, a->batch - 1), c));
        EACH(i, 4) if (first + i < a->batch) {
            while (letters[i].w != (uint)a->tag) letters[i] = read_letter(share_letter(a, first + i, c));
            total = merge(total, from_record(open_letter(letters[i], 1)));
        }
    }
    return total;
}
#endif
