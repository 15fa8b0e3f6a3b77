# A check of any number of buffers. Its sums are in the one line at `residue`, which is zero.
#
#     while bytes are left:  XOR up to a line of every buffer into it, and stop if it is not zero
#
# The addresses are at `first` and on, `spacing` bytes apart, before `end`. `at` is the offset in
# each buffer, and `left` the bytes left less one, which is how `exrl` takes a length.
2:  # The next step.
    lghi {length}, {step} - 1
    cgrjh {left}, {length}, 3f
    lgr {length}, {left}
3:
    lgr {entry}, {first}
4:  # The next buffer. Only `xc` sets the condition code after the last.
    lg {buffer}, 0({entry})
    agr {buffer}, {at}
    agr {entry}, {spacing}
    exrl {length}, 5f
    cgrjne {entry}, {end}, 4b
    jnz 6f
    aghi {at}, {step}
    aghi {left}, -{step}
    jnm 2b
    j 6f
5:  xc 0(1,{residue}), 0({buffer})
6:
