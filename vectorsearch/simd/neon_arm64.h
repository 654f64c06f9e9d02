// The NEON instructions that Go's assembler lacks. They take numbers of V registers, the destination last, and work on
// four floats unless they say otherwise.

#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))

#define ADD4(m, n, d) ENCODE(0x4E20D400, m, n, d)
#define SUB4(m, n, d) ENCODE(0x4EA0D400, m, n, d) // n - m
#define MUL4(m, n, d) ENCODE(0x6E20DC00, m, n, d)
#define MULADD4(m, n, d) ENCODE(0x4E20CC00, m, n, d) // d += n * m, rounded once; VFMLA, by numbers
#define MIN4(m, n, d) ENCODE(0x4EA0F400, m, n, d) // NaN if either is
#define EQUAL4(m, n, d) ENCODE(0x4E20E400, m, n, d) // all ones where they are
#define PAIRS4(m, n, d) ENCODE(0x6E20D400, m, n, d) // n0+n1, n2+n3, m0+m1, m2+m3
#define LEAST4(n, d) ENCODE(0x6EB0F800, 0, n, d) // into the first lane
#define ABS4(n, d) ENCODE(0x4EA0F800, 0, n, d)
#define FLOAT4(n, d) ENCODE(0x6E21D800, 0, n, d) // from uint32
#define NARROW4(n, d) ENCODE(0x0E612800, 0, n, d) // uint32 to uint16
#define LOWDOUBLES(n, d) ENCODE(0x0E617800, 0, n, d) // the first two floats, as float64
#define HIGHDOUBLES(n, d) ENCODE(0x4E617800, 0, n, d)
#define COPY(n, d) ENCODE(0x4EA01C00, n, n, d)
#define ZERO(d) ENCODE(0x4F000400, 0, 0, d)

// These name d and the three registers after it.
#define ZERO16(d) ZERO(d); ZERO(d+1); ZERO(d+2); ZERO(d+3)
#define COPY16(n, d) COPY(n, d); COPY(n+1, d+1); COPY(n+2, d+2); COPY(n+3, d+3)

// Adds register m times each of the four from n.
#define MULADD16(m, n, d) MULADD4(m, n, d); MULADD4(m, n+1, d+1); MULADD4(m, n+2, d+2); MULADD4(m, n+3, d+3)
