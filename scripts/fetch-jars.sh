#!/usr/bin/env bash
# Usage: fetch-jars.sh NAME FOLDER
# Fills FOLDER/NAME with the jars that maven/NAME.xml lists, unless it already has them.
set -euo pipefail

pom=$(dirname "$0")/maven/$1.xml
jars=$2/$1
fetched=$2/$1.xml
cmp -s "$pom" "$fetched" && exit 0

echo "Fetching the jars of scripts/maven/$1.xml into $jars"
rm -rf "$jars" "$fetched"
mkdir -p "$jars"
mvn --batch-mode --quiet --file "$pom" \
  org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies \
  -DincludeScope=runtime -DoutputDirectory="$jars" -DmarkersDirectory="$2/markers"
cp "$pom" "$fetched"
