# shellcheck shell=bash
# Installs and builds what ./dev needs. Each step is quick when there is nothing to do, and none writes to stdout.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# ICU is for the class library's cultures.
build_packages=(g++ cmake ninja-build ccache python3 libasmjit-dev libmimalloc-dev libxxhash-dev libgtest-dev
  libgmock-dev libbenchmark-dev libfmt-dev libmd-dev libutfcpp-dev nlohmann-json3-dev libpugixml-dev zlib1g-dev
  liblz4-dev libicu-dev)

# The release of .NET to compile for and run on. 10 is the SDK's, and each later one is assembled from NuGet.
release=${HUNCH_DOTNET-10}
later_version=11.0.0 later_compiler=5.12.0
later_installation=$root/.cache/dotnet-$later_version

say() { echo "dev: $*" >&2; }

choose_release() { export HUNCH_DOTNET=$1 && release=$1; }

die() {
  say "$@"
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  echo "$output" >&2
  return 1
}

install_packages() {
  local installed package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
  # On other systems the user installs the equivalents, and CMake names any that are missing.
  command -v dpkg-query >/dev/null || return 0
  installed=$(dpkg-query --show --showformat '${db:Status-Status}:${Package} ' "$@" 2>/dev/null || true)
  for package; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  quietly "${apt[@]}" update || say "could not update the package lists; trying with the old ones"
  quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
    die "could not install the packages. As root, run: apt-get install ${missing[*]}"
}

# Installs a conda-forge package into .cache/NAME: install_from_conda NAME SPECIFICATION
install_from_conda() {
  command -v micromamba >/dev/null || return 1
  say "installing $2 from conda-forge into .cache/$1"
  quietly micromamba create --yes --prefix "$root/.cache/$1" --override-channels --channel conda-forge "$2"
}

# Points DOTNET_ROOT at the first .NET 10 SDK that it finds.
find_sdk() {
  local candidate on_path
  on_path=$(command -v dotnet) && on_path=$(dirname "$(readlink -f "$on_path")")
  for candidate in "${DOTNET_ROOT-}" "$on_path" /usr/share/dotnet /usr/lib/dotnet "${HOME-}/.dotnet" \
    "$root/.cache/sdk/lib/dotnet"; do
    if [[ -n $candidate ]] && compgen -G "$candidate/sdk/10.*/Roslyn/bincore/csc.dll" >/dev/null &&
      compgen -G "$candidate/shared/Microsoft.NETCore.App/10.0.*" >/dev/null; then
      DOTNET_ROOT=$(readlink -f "$candidate")
      export DOTNET_ROOT
      return
    fi
  done
  return 1
}

newest() { printf '%s\n' "$@" | sort --version-sort | tail -1; }

set_up() {
  install_packages "${build_packages[@]}"
  find_sdk || { install_from_conda sdk 'dotnet-sdk=10' && find_sdk; } ||
    die "Hunch needs the .NET 10 SDK, and found none in DOTNET_ROOT, on PATH or in the usual folders. Either install" \
      "it (https://dotnet.microsoft.com/download/dotnet/10.0) and put dotnet on PATH or set DOTNET_ROOT to its" \
      "folder, or put micromamba on PATH and run this again, which takes the SDK from conda-forge."

  # The tests find the class library through this link, and so does corerun when there is no other.
  local framework
  framework=$(newest "$DOTNET_ROOT"/shared/Microsoft.NETCore.App/10.0.*)
  mkdir -p "$root/build"
  [[ $root/build/framework -ef $framework ]] || ln -sfn "$framework" "$root/build/framework"
  ((release == 10)) || set_up_later_release
}

set_up_later_release() {
  assemble_later_installation
  fetch_package "$later_installation/trimmer" Microsoft.NET.ILLink.Tasks "$later_version"
  [[ $root/build/installation -ef $later_installation ]] || ln -sfn "$later_installation" "$root/build/installation"
}

host_platform() { echo "linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')"; }

# Unpacks a NuGet package as FOLDER, which appears whole or not at all: fetch_package FOLDER NAME VERSION
fetch_package() {
  local work
  [[ -d $1 ]] && return
  say "fetching $2 $3 from NuGet"
  mkdir -p "${1%/*}"
  work=$(mktemp --directory "$1.XXXXXX")
  cat >"$work/fetch.csproj" <<XML
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit></PropertyGroup>
  <ItemGroup><PackageDownload Include="$2" Version="[$3]" /></ItemGroup>
</Project>
XML
  quietly "$DOTNET_ROOT/dotnet" restore "$work/fetch.csproj" --packages "$work/packages" --disable-build-servers ||
    die "could not get $2 $3 from NuGet"
  # Another job may have fetched it meanwhile.
  mv --no-target-directory "$work/packages/${2,,}/$3" "$1" 2>/dev/null || [[ -d $1 ]]
  rm -rf "$work"
}

# Adds a framework from NuGet to the installation in FOLDER: fetch_framework FOLDER PLATFORM VERSION [NAME]
fetch_framework() {
  local name=${4-Microsoft.NETCore.App} package=$1/package-$$
  local framework=$1/shared/$name/$3
  [[ -d $framework ]] && return
  fetch_package "$package" "$name.Runtime.$2" "$3"
  mkdir -p "$package/framework" "${framework%/*}"
  find "$package/runtimes/$2" -type f -exec mv --target-directory "$package/framework" {} +
  mv --no-target-directory "$package/framework" "$framework" 2>/dev/null || [[ -d $framework ]]
  rm -rf "$package"
}

# Its `dotnet` runs programs, ASP.NET Core's too. It has reference assemblies and a compiler, but no SDK.
assemble_later_installation() {
  local home=$later_installation name
  [[ -x $home/dotnet ]] && return
  for name in Microsoft.NETCore.App Microsoft.AspNetCore.App; do
    fetch_framework "$home" "$(host_platform)" "$later_version" "$name"
  done
  fetch_package "$home/packs/Microsoft.NETCore.App.Ref/$later_version" Microsoft.NETCore.App.Ref "$later_version"
  fetch_package "$home/compiler" Microsoft.Net.Compilers.Toolset "$later_compiler"
  mkdir -p "$home/host/fxr/$later_version"
  cp "$home/shared/Microsoft.NETCore.App/$later_version/libhostfxr.so" "$home/host/fxr/$later_version"
  # The launcher does no more than find the newest hostfxr. It comes last, to show that the rest is there.
  cp "$DOTNET_ROOT/dotnet" "$home/dotnet.$$"
  mv "$home/dotnet.$$" "$home/dotnet"
}

# Lets dotnet run the assembly too: write_runtime_config FILE.dll
write_runtime_config() {
  cat >"${1%.dll}.runtimeconfig.json" <<JSON
{
  "runtimeOptions": {
    "tfm": "net$release.0",
    "framework": { "name": "Microsoft.NETCore.App", "version": "$release.0.0" }
  }
}
JSON
}

# configure_in FOLDER CMAKE_OPTION...
configure_in() {
  [[ -f $1/build.ninja ]] && return
  quietly cmake -S "$root" -B "$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -g1 -DNDEBUG" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}" || die "could not configure the build"
}

configure() {
  set_up
  configure_in "$root/build" -DCMAKE_CXX_COMPILER=g++
}

# build_in FOLDER TARGET...
build_in() {
  # Relative paths in ccache's keys let checkouts in different folders share their objects. Without the sloppiness
  # it would cache nothing that uses a precompiled header.
  local ninja=(env CCACHE_BASEDIR="$root" CCACHE_NOHASHDIR=1 "CCACHE_SLOPPINESS=pch_defines,time_macros"
    ninja -j "$(nproc)" -C "$@")
  if [[ -x $1/corerun ]]; then
    quietly "${ninja[@]}" || die "the build failed"
    return
  fi
  say "building Hunch, which takes a few minutes the first time"
  if [[ -t 2 ]]; then "${ninja[@]}" >&2; else quietly "${ninja[@]}"; fi || die "the build failed"
}

build() {
  configure
  build_in "$root/build" "$@"
  # The release may have been fetched since corerun was linked.
  if [[ -x $root/build/corerun && ! -e $root/build/precompiled/library-$release.image ]]; then
    quietly env --unset=HUNCH_CHECKED "$root/build/corerun" --precompile-library || true
  fi
}
