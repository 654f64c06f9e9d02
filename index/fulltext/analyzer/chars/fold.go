package chars

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// AppendFolded appends word, which must be UTF-8, with ASCII in place of each character that has such a look-alike.
func AppendFolded(dst, word []byte) []byte {
	for len(word) > 0 {
		r, size := utf8.DecodeRune(word)
		var ascii string
		if size > 1 {
			ascii = foldings()[r]
		}
		if ascii == "" {
			dst = append(dst, word[:size]...)
		} else {
			dst = append(dst, ascii...)
		}
		word = word[size:]
	}
	return dst
}

// lookAlikes are groups of some ASCII and the characters that the library folds to it, as found by trying every
// character. No Unicode normalization gives them: it keeps ø and ß, and changes thousands that the library keeps.
const lookAlikes = `
	AÀÁÂÃÄÅĀĂĄƏǍǞǠǺȀȂȦȺᴀḀẠẢẤẦẨẪẬẮẰẲẴẶ BƁƂɃʙᴃḂḄḆ CÇĆĈĊČƇȻʗᴄḈ DÐĎĐƉƊƋᴅᴆḊḌḎḐḒꝹ EÈÉÊËĒĔĖĘĚƎƐȄȆȨɆᴇḔḖḘḚḜẸẺẼẾỀỂỄỆⱻ FƑḞꜰꝻꟻ
	GĜĞĠĢƓǤǥǦǧǴɢʛḠꝽꝾ HĤĦȞʜḢḤḦḨḪⱧⱵ IÌÍÎÏĨĪĬĮİƖƗǏȈȊɪᵻḬḮỈỊꟾ JĴɈᴊ KĶƘǨᴋḰḲḴⱩꝀꝂꝄ LĹĻĽĿŁȽʟᴌḶḸḺḼⱠⱢꝆꝈꞀ MƜᴍḾṀṂⱮꟽꟿ
	NÑŃŅŇŊƝǸȠɴᴎṄṆṈṊ OÒÓÔÕÖØŌŎŐƆƟƠǑǪǬǾȌȎȪȬȮȰᴏᴐṌṎṐṒỌỎỐỒỔỖỘỚỜỞỠỢꝊꝌ PƤᴘṔṖⱣꝐꝒꝔ QɊꝖꝘ RŔŖŘȐȒɌʀʁᴙᴚṘṚṜṞⱤꝚꞂ SŚŜŞŠȘṠṢṤṦṨꜱꞅ
	TŢŤŦƬƮȚȾᴛṪṬṮṰꞆ UÙÚÛÜŨŪŬŮŰŲƯǓǕǗǙǛȔȖɄᴜᵾṲṴṶṸṺỤỦỨỪỬỮỰ VƲɅᴠṼṾỼꝞꝨ WŴǷᴡẀẂẄẆẈⱲ XẊẌ YÝŶŸƳȲɎʏẎỲỴỶỸỾ ZŹŻŽƵȜȤᴢẐẒẔⱫꝢ
	aàáâãäåāăąǎǟǡǻȁȃȧɐəɚᶏᶕḁẚạảấầẩẫậắằẳẵặₐₔⱥⱯ bƀƃɓᵬᶀḃḅḇ cçćĉċčƈȼɕḉↄꜾꜿ dðďđƌȡɖɗᵭᶁᶑḋḍḏḑḓꝺ
	eèéêëēĕėęěǝȅȇȩɇɘɛɜɝɞʚᴈᶒᶓᶔḕḗḙḛḝẹẻẽếềểễệₑⱸ fƒᵮᶂḟẛꝼ gĝğġģǵɠɡᵷᵹᶃḡꝿ hĥħȟɥɦʮʯḣḥḧḩḫẖⱨⱶ iìíîïĩīĭįıǐȉȋɨᴉᵢᵼᶖḭḯỉịⁱ
	jĵǰȷɉɟʄʝⱼ kķƙǩʞᶄḱḳḵⱪꝁꝃꝅ lĺļľŀłƚȴɫɬɭᶅḷḹḻḽⱡꝇꝉꞁ mɯɰɱᵯᶆḿṁṃ nñńņňŉŋƞǹȵɲɳᵰᶇṅṇṉṋⁿ
	oòóôõöøōŏőơǒǫǭǿȍȏȫȭȯȱɔɵᴖᴗᶗṍṏṑṓọỏốồổỗộớờởỡợₒⱺꝋꝍ pƥᵱᵽᶈṕṗꝑꝓꝕꟼ qĸɋʠꝗꝙ rŕŗřȑȓɍɼɽɾɿᵣᵲᵳᶉṙṛṝṟꝛꞃ sśŝşšſșȿʂᵴᶊṡṣṥṧṩẜẝꞄ
	tţťŧƫƭțȶʇʈᵵṫṭṯṱẗⱦ uùúûüũūŭůűųưǔǖǘǚǜȕȗʉᵤᶙṳṵṷṹṻụủứừửữự vʋʌᵥᶌṽṿⱱⱴꝟ wŵƿʍẁẃẅẇẉẘⱳ xᶍẋẍₓ yýÿŷƴȳɏʎẏẙỳỵỷỹỿ
	zźżžƶȝȥɀʐʑᵶᶎẑẓẕⱬꝣ AAꜲ AEÆǢǼᴁ AOꜴ AUꜶ AVꜸꜺ AYꜼ DZǄǱ Dzǅǲ HVǶ IJĲ LJǇ LLỺ Ljǈ NJǊ Njǋ OEŒɶ OOꝎ OUȢᴕ SSẞ THÞꝦ TZꜨ
	VYꝠ aaꜳ aeæǣǽᴂ aoꜵ auꜷ avꜹꜻ ayꜽ dbȸ dzǆǳʣʥ ffﬀ ffiﬃ fflﬄ fiﬁ flﬂ hvƕ ijĳ ljǉ llỻ lsʪ lzʫ njǌ oeœᴔ ooꝏ ouȣ qpȹ
	ssß stﬆ tcʨ thþᵺꝧ tsʦ tzꜩ ueᵫ vyꝡ 0⁰₀⓪⓿ 1¹₁ 2²₂ 3³₃ 4⁴₄ 5⁵₅ 6⁶₆ 7⁷₇ 8⁸₈ 9⁹₉ "«»“”„″‶❝❞❮❯ %⁒ '‘’‚‛′‵‹›❛❜ (⁽₍❨❪
	)⁾₎❩❫ *⁎ +⁺₊ -‐‑‒–—⁻₋ /⁄ ;⁏ <❬❰ =⁼₌ >❭❱ [⁅❲ ]⁆❳ ^‸ {❴ }❵ ~⁓ !!‼ !?⁉ ((⸨ ))⸩ ?!⁈ ??⁇`

var foldings = sync.OnceValue(func() map[rune]string {
	folded := map[rune]string{}
	for group := range strings.FieldsSeq(lookAlikes) {
		split := strings.IndexFunc(group, func(r rune) bool { return r >= utf8.RuneSelf })
		for _, r := range group[split:] {
			folded[r] = group[:split]
		}
	}
	for _, series := range []struct {
		start       rune
		format      string
		first, last rune
	}{
		{'！', "%c", '!', '_'}, {'ａ', "%c", 'a', '{'}, {'｝', "%c", '}', '~'},
		{'⒜', "(%c)", 'a', 'z'}, {'Ⓐ', "%c", 'A', 'Z'}, {'ⓐ', "%c", 'a', 'z'},
		{'①', "%d", 1, 20}, {'⑴', "(%d)", 1, 20}, {'⒈', "%d.", 1, 20}, {'⓫', "%d", 11, 20},
		{'⓵', "%d", 1, 10}, {'❶', "%d", 1, 10}, {'➀', "%d", 1, 10}, {'➊', "%d", 1, 10},
	} {
		for value := series.first; value <= series.last; value++ {
			folded[series.start+value-series.first] = fmt.Sprintf(series.format, value)
		}
	}
	return folded
})
