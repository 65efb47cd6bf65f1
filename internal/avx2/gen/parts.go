package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func base(name string) Register   { return Load(Param(name).Base(), GP64()) }
func length(name string) Register { return Load(Param(name).Len(), GP64()) }

func at(base, index Register, offset int) Mem {
	return Mem{Base: base, Index: index, Scale: 8, Disp: offset}
}

// item is [at] for a list of 32-bit numbers.
func item(list, i Register) Mem { return Mem{Base: list, Index: i, Scale: 4} }

func zero() Register {
	r := GP64()
	XORQ(r, r)
	return r
}

func zeros(n int) (vectors []VecVirtual) {
	for range n {
		v := YMM()
		VXORPD(v, v, v)
		vectors = append(vectors, v)
	}
	return vectors
}

// loop runs body and adds step to i, for as long as a whole step lies before n.
func loop(name string, i, n Register, step int, body func()) {
	last := GP64()
	LEAQ(Mem{Base: n, Disp: -step}, last)
	CMPQ(i, last)
	JG(LabelRef(name + "Done"))
	Label(name)
	body()
	ADDQ(Imm(uint64(step)), i)
	CMPQ(i, last)
	JLE(LabelRef(name))
	Label(name + "Done")
}

func end() {
	VZEROUPPER()
	RET()
}

func broadcast(name string) VecVirtual {
	v := YMM()
	VBROADCASTSD(Load(Param(name), XMM()), v)
	return v
}

var constants = map[uint64]Mem{}

// each returns a vector in memory that has word in every lane.
func each(word uint64) Mem {
	if _, ok := constants[word]; !ok {
		constants[word] = GLOBL(fmt.Sprintf("x%x", word), RODATA|NOPTR)
		for lane := range lanes {
			DATA(8*lane, U64(word))
		}
	}
	return constants[word]
}

func eachByte(b byte) Mem { return each(uint64(b) * 0x0101010101010101) }

func loaded(from Mem) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

// apply returns the result of an instruction, whose operands are in the assembler's order.
func apply(instruction func(...Op), a, b Op) VecVirtual {
	v := YMM()
	instruction(a, b, v)
	return v
}

// three adapts an instruction that has only a form with three operands.
func three(instruction func(a, b, c Op)) func(...Op) {
	return func(ops ...Op) { instruction(ops[0], ops[1], ops[2]) }
}

func broadcastByte(name string) VecVirtual {
	b, v := GP32(), YMM()
	Load(Param(name), b)
	VMOVD(b, v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}

// gather returns a vector of four words, each in a register or in memory.
func gather(word func(lane int) Op) VecVirtual {
	halves := [2]VecVirtual{YMM(), YMM()}
	for h, half := range halves {
		VMOVQ(word(2*h), half.AsX())
		VPINSRQ(Imm(1), word(2*h+1), half.AsX(), half.AsX())
	}
	VINSERTI128(Imm(1), halves[1].AsX(), halves[0], halves[0])
	return halves[0]
}

// spread returns a vector that has a register's word in every lane.
func spread(word Register) VecVirtual {
	v := YMM()
	VMOVQ(word, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}
