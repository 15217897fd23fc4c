/* The team's covariance: who is in it, and how it follows what they do alone. */
#include <string.h>

#include "filter/joint/joint.h"
#include "linalg/lapack.h"

static void restart_carrying(joint_member *m) {
    memset(m->carried, 0, sizeof m->carried);
    for (int i = 0; i < BLOCK; i++)
        m->carried[i].at[i] = 1;
}

static void copy_in(joint *team, const joint_member *m) {
    const size_t first = (size_t)m->block * BLOCK;
    for (size_t i = 0; i < BLOCK; i++)
        reals_to_doubles(m->e.beliefs->p.row[i].at, i + 1, joint_entry(team, first + i, first));
}

void dinekf_tie(joint *team, joint_member *m) {
    m->block = team->tied_count++;
    team->tied[m->block] = m;
    const size_t first = (size_t)m->block * BLOCK;
    for (size_t i = first; i < first + BLOCK; i++)
        memset(joint_entry(team, i, 0), 0, first * sizeof(double));
    copy_in(team, m);
    restart_carrying(m);
    m->e.beliefs->carried = m->carried;
}

/* Dropping its rows marginalises it out. The last member takes its place. */
void dinekf_untie(joint *team, joint_member *m) {
    if (m->block < 0)
        return;
    const size_t hole = (size_t)m->block * BLOCK, last = (size_t)--team->tied_count * BLOCK;
    for (size_t i = 0; hole != last && i < BLOCK; i++)
        for (size_t j = 0; j < last; j++)
            *joint_entry(team, hole + i, j) =
                *joint_entry(team, last + i, j >= hole && j < hole + BLOCK ? j - hole + last : j);
    team->tied[m->block] = team->tied[team->tied_count];
    team->tied[m->block]->block = m->block;
    m->block = -1;
    m->e.beliefs->carried = NULL;
}

/* Multiplies one member's rows and columns by `map`, all but its own block. */
static void map_cross_covariance(joint *team, int block, const double map[BLOCK * BLOCK]) {
    const size_t first = (size_t)block * BLOCK;
    const int below = (team->tied_count - 1 - block) * BLOCK;
    dinekf_map_rows(BLOCK, block * BLOCK, map, joint_entry(team, first, 0), team->stride,
                    team->batch.rows);
    if (below)
        dinekf_map_columns(below, BLOCK, map, joint_entry(team, first + BLOCK, first), team->stride,
                           team->batch.rows);
}

/* P_ij <- A_i P_ij A_j'. Each member has kept its own block up to date. */
void dinekf_gather_members(joint *team) {
    for (int k = 0; k < team->tied_count; k++) {
        joint_member *m = team->tied[k];
        double map[BLOCK * BLOCK];
        for (size_t i = 0; i < BLOCK; i++)
            reals_to_doubles(m->carried[i].at, BLOCK, map + i * BLOCK);
        map_cross_covariance(team, k, map);
        copy_in(team, m);
        restart_carrying(m);
    }
}

void dinekf_coast_errors(joint *team, real duration) {
    for (int k = 0; duration != 0 && k < team->tied_count; k++) {
        const size_t first = (size_t)k * BLOCK;
        double map[BLOCK * BLOCK], *own = joint_entry(team, first, first);
        for (size_t j = 0; j < BLOCK; j++) {
            real error[BLOCK] = {0};
            error[j] = 1;
            coast_error(team->tied[k], duration, error);
            for (size_t i = 0; i < BLOCK; i++) {
                map[i * BLOCK + j] = (double)error[i];
                own[i * team->stride + j] = *joint_entry(team, first + i, first + j);
            }
        }
        map_cross_covariance(team, k, map);
        dinekf_map_rows(BLOCK, BLOCK, map, own, team->stride, team->batch.rows);
        dinekf_map_columns(BLOCK, BLOCK, map, own, team->stride, team->batch.rows);
    }
}

void dinekf_scatter_to_members(joint *team) {
    for (int k = 0; k < team->tied_count; k++) {
        covariance *own = &team->tied[k]->e.beliefs->p;
        const size_t first = (size_t)k * BLOCK;
        for (size_t i = 0; i < BLOCK; i++)
            for (size_t j = 0; j <= i; j++)
                own->row[i].at[j] = own->row[j].at[i] =
                    (real)*joint_entry(team, first + i, first + j);
    }
}
