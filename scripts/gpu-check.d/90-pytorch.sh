# shellcheck shell=bash
# The copies beside PyTorch's. It comes last, since it takes longest. PYTHON names the interpreter.

title="the copies' targets, beside PyTorch"
if timeout 60 "${PYTHON:-python3}" -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    check "$title" 180 "${PYTHON:-python3}" -W ignore "$SOURCE/scripts/speed/copies_pytorch.py"
    if grep -q '^| Ratio' "$LOG"; then figures "Beside PyTorch" <"$LOG"; fi
else
    left_out "$title" "${PYTHON:-python3} has no PyTorch that can use the GPU"
fi
