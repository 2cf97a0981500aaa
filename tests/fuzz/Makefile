# Builds the fuzzers, each from only the sources that it reaches. tests/fuzz/run calls this from
# the project's root, with BUILD naming a build folder that holds the generated tables.
OUT := $(BUILD)/fuzz
CC := clang-22
FLAGS := -std=c11 -O1 -gline-tables-only -ffp-contract=off -ffunction-sections -fdata-sections \
         -D_POSIX_C_SOURCE=200809L -DWAVEC_SANITIZE -DWAVEC_VERSION='"fuzz"' \
         -Iinclude -Isrc -I$(BUILD)/generated \
         -fsanitize=address,undefined -fno-sanitize-recover=all
LINK = $(CC) $(FLAGS) -fsanitize=fuzzer -Wl,--gc-sections $^ -lm -o $@

objects = $(patsubst %.c,$(OUT)/objects/%.o,$(wildcard $(1)))
SUPPORT := $(call objects,src/support/*.c)
READER := $(call objects,src/read/*.c $(filter-out %/configure.c,$(wildcard src/ir/*.c)))
LOADER := $(call objects,src/api/objects.c src/api/result.c src/api/run.c src/emu/*.c \
                         src/emu/*/*.c src/isa/*.c src/isa/*/*.c src/object/*.c \
                         $(BUILD)/generated/isa/*.c)

$(OUT)/text: tests/fuzz/reader.c $(READER) $(SUPPORT)
	$(LINK)

$(OUT)/bitcode: tests/fuzz/reader.c $(READER) $(SUPPORT)
	$(LINK) -DFUZZ_BITCODE=1

$(OUT)/loader: tests/fuzz/loader.c $(LOADER) $(SUPPORT)
	$(LINK)

$(OUT)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

-include $(patsubst %.o,%.d,$(SUPPORT) $(READER) $(LOADER))
