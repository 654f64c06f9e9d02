package lexicon

import (
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// rareWords are in the library's dictionary, each with a frequency of 3, and not in CppJieba's.
const rareWords = `1号店 4S店 4s店 AA制 AB型 A型 A座 A股 A轮 BB机 BP机 B型 B座 B股 B轮 CALL机 CD机 CD盒 C座 C盘 C语言 D座 D版 D盘
	E化 E座 E盘 E通 F座 F盘 G盘 H盘 H股 IC卡 IP卡 IP地址 IP电话 I盘 K党 K歌之王 N年 O型 PC机 PH值 QQ号 Q版 RSS订阅 SIM卡
	T台 T型台 T恤衫 T盘 U盘 VISA卡 X光 X光线 X射线 Z盘 γ射线 大S 小S 江南Style 江南style 阿Q`

// JiebaWords visits each word of the library's dictionary once.
func JiebaWords(visit func(word string, frequency int)) error {
	text, err := read("jieba-words")
	if err != nil {
		return err
	}
	for line := range strings.Lines(text) {
		word, rest, _ := strings.Cut(line, " ")
		count, _, _ := strings.Cut(rest, " ")
		frequency, err := strconv.Atoi(count)
		if err != nil {
			return fault.Corrupt("jieba-words", "%w", err)
		}
		if word != "张力" && word != "张华" { // only CppJieba has these
			visit(word, frequency)
		}
	}
	visit("吉林", 89)
	for word := range strings.FieldsSeq(rareWords) {
		visit(word, 3)
	}
	return nil
}

// JiebaHMM returns the text of the hidden Markov model, whose numbers are the library's.
func JiebaHMM() (string, error) { return read("jieba-hmm") }
