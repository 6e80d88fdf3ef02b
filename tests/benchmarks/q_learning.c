/* The yardstick: Q-learning on one deterministic grid of four moves that costs 1 a step, and nothing else. */
#include <stdint.h>

static uint64_t state = 0x2545F4914F6CDD1D;

static inline double uniform(void) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (state >> 11) * 0x1p-53;
}

static inline double largest(const double *q) {
    double a = q[0] > q[1] ? q[0] : q[1], b = q[2] > q[3] ? q[2] : q[3];
    return a > b ? a : b;
}

void learn(double *q, const uint32_t *next, int start, int goal, int64_t steps,
           double alpha, double gamma, double epsilon) {
    for (int s = start; steps > 0; steps--) {
        int action, tied[4], ties = 0;
        if (uniform() < epsilon) {
            action = uniform() * 4;
        } else {
            double best = largest(q + 4 * s);
            for (int a = 0; a < 4; a++)
                if (q[4 * s + a] == best) tied[ties++] = a;
            action = tied[ties > 1 ? (int)(uniform() * ties) : 0];
        }
        int after = next[4 * s + action];
        q[4 * s + action] += alpha * (-1 + gamma * largest(q + 4 * after) - q[4 * s + action]);
        s = after == goal ? start : after;
    }
}
