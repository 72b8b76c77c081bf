// bakeoff-worker: hosts an adapter that is a shared library.

#include "worker/timing/serve.hpp"

int main() { return bakeoff::serve(bakeoff::open_native_adapter); }
