class Loci < Formula
  desc "@description@"
  version "@version@"
  license "MIT"

  on_macos do
    on_arm do
      url "@url@/loci-aarch64-apple-darwin.tar.gz"
      sha256 "@aarch64-apple-darwin@"
    end
    on_intel do
      url "@url@/loci-x86_64-apple-darwin.tar.gz"
      sha256 "@x86_64-apple-darwin@"
    end
  end

  on_linux do
    on_arm do
      url "@url@/loci-aarch64-unknown-linux-gnu.tar.gz"
      sha256 "@aarch64-unknown-linux-gnu@"
    end
    on_intel do
      url "@url@/loci-x86_64-unknown-linux-gnu.tar.gz"
      sha256 "@x86_64-unknown-linux-gnu@"
    end
  end

  def install
    bin.install "bin/loci"
    man1.install "share/man/man1/loci.1"
    generate_completions_from_executable(bin/"loci", "completions")
  end

  test do
    system bin/"loci", "add", "The night boat lies north.", "--palace", testpath
    assert_match "north", shell_output("#{bin}/loci search boat --palace #{testpath}")
  end
end
