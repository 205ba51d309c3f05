#include "app/cli/advice.hpp"

namespace h5prism::cli {

std::string withAdvice(const std::string& cause, Remedy remedy) {
    switch (remedy) {
    case Remedy::None: break;
    case Remedy::Replace: return cause + "; --force replaces it";
    case Remedy::AddToFile: return cause + "; --force writes into it, and keeps its other objects";
    case Remedy::WriteToFile: return cause + "; write it to a file with -o";
    case Remedy::Saturate: return cause + "; --saturate clamps what does not fit";
    case Remedy::ChoosePart: return cause + "; give --part real, imag, abs or phase";
    case Remedy::TakeMagnitudes: return cause + "; --part abs takes their magnitudes first";
    case Remedy::WidenType: return cause + "; choose a wider type with --to";
    case Remedy::Unpack: return cause + "; leave out --raw";
    case Remedy::UnpackOrWidenType: return cause + "; leave out --raw, or choose a wider type with --to";
    case Remedy::ConvertRaw: return cause + "; convert --raw keeps the stored ones";
    case Remedy::IgnoreMask: return cause + "; --raw reads the frames without it";
    case Remedy::AllowExternal: return cause + ". To read them, allow it with --allow-external";
    case Remedy::WaitLonger: return cause + "; --wait gives it longer";
    case Remedy::NameDataset:
        return cause + "; name a dataset in it, as in file.h5::/path. `h5prism-cli ls -r` lists them";
    }
    return cause;
}

} // namespace h5prism::cli
