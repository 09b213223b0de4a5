#include "config.h"
#include "analysis/student.h"

#include <math.h>

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22), which
 * converges quickly for x below (a + 1) / (a + b + 2). */
static double incomplete_beta(double x, double a, double b)
{
    double numerator[2] = {0, 1}, denominator[2] = {1, 1};
    for (int step = 1; step < 2000; step++) {
        double m = floor(step / 2.0);
        double term = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        term *= x / ((a + step - 1) * (a + step));
        double scale = denominator[1] + term * denominator[0];
        double next = (numerator[1] + term * numerator[0]) / scale;
        double change = fabs(next - numerator[1]);
        numerator[0] = numerator[1] / scale;
        denominator[0] = denominator[1] / scale;
        numerator[1] = next;
        if (change < 1e-12 * fabs(next))
            break;
    }
    double log_front = a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b);
    return exp(log_front) / a * numerator[1];
}

double cp_student_tail(double t, double freedom)
{
    double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t);
    double both_tails =
        x < (a + 1) / (a + b + 2) ? incomplete_beta(x, a, b) : 1 - incomplete_beta(1 - x, b, a);
    return t > 0 ? both_tails / 2 : 1 - both_tails / 2;
}

/* The tail is convex above 0, so Newton's steps from there never overshoot. */
double cp_student_critical(double tail, double freedom)
{
    double peak = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(freedom * M_PI);
    double t = 0, step = INFINITY;
    while (step > 1e-7 * t) {
        double density = peak * pow(1 + t * t / freedom, -(freedom + 1) / 2);
        step = (cp_student_tail(t, freedom) - tail) / density;
        t += step;
    }
    return t;
}
