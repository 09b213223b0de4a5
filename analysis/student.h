/* Student's t distribution, for any positive real number of degrees of freedom. */
#pragma once

/* The chance of a value above `t`. */
double cp_student_tail(double t, double freedom);

/* The value with that chance, from 0 to 0.5, of being exceeded. */
double cp_student_critical(double tail, double freedom);
