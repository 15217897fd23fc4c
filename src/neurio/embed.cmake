# Turns the weights file INPUT into the C source OUTPUT.
file(READ ${INPUT} hex HEX)
string(REPEAT "." 64 line)
string(REGEX REPLACE "(${line})" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "#include \"neurio/weights.h\"
const unsigned char dinekf_default_weights[] = {
${bytes}
};
const size_t dinekf_default_weights_size = sizeof dinekf_default_weights;
")
