# The cards that packages hold machine code for: a checkout's, and sm_86 and sm_89, which would else run sm_80's.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;86-real;89-real;90a-real;90-virtual;120-real" CACHE STRING "")
