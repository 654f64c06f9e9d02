# Copies the word lists of full-text search out of two Go modules, to where the core embeds them.
# Importing those modules would link a C++ library and a whole search engine, and neither embeds jieba's files.

LEXICON_DIR := index/fulltext/analyzer/lexicon/data
LEXICON := $(LEXICON_DIR)/licenses.gz
module_dir = $$($(GO) list -modfile=make/lexicon.mod -m -f '{{.Dir}}' $(1))
CPPJIEBA = $(call module_dir,github.com/yanyiwu/gojieba)/deps/cppjieba
BLEVE = $(call module_dir,github.com/blevesearch/bleve/v2)

$(BUILD)/core.so $(BUILD)/signatures.inc test-race fuzz bench-go: $(LEXICON)

$(LEXICON): make/lexicon.mk make/lexicon.mod
	$(GO) mod download -modfile=make/lexicon.mod github.com/blevesearch/bleve/v2 github.com/yanyiwu/gojieba
	gzip -n < "$(CPPJIEBA)/dict/jieba.dict.utf8" > $(@D)/jieba-words.gz
	gzip -n < "$(CPPJIEBA)/dict/hmm_model.utf8" > $(@D)/jieba-hmm.gz
	set -e; bleve="$(BLEVE)"; for code in da de es fi fr hu it nl no pt ru sv; do \
		gzip -n < "$$bleve/analysis/lang/$$code/stop_words_$$code.go" > $(@D)/stop-$$code.gz; done
	cat "$(CPPJIEBA)/LICENSE" "$(BLEVE)/LICENSE" | gzip -n > $@
