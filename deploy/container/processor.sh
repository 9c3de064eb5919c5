# numba keys its cache on the exact processor. Naming a family of them instead lets the kernels
# that one machine compiled load on another. Outside that family they are compiled at the start.
if grep -qw avx2 /proc/cpuinfo; then
    export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=
else
    export NUMBA_CPU_NAME=generic
fi
