-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "Colour" AS ENUM ('red', 'blue');

-- CreateTable
CREATE TABLE "Sample" (
    "shelf" TEXT NOT NULL,
    "slot" INTEGER NOT NULL,
    "units" BIGINT NOT NULL,
    "ratio" DOUBLE PRECISION,
    "open" BOOLEAN NOT NULL,
    "seenAt" TIMESTAMP(3),
    "colour" "Colour" NOT NULL,
    "bytes" BYTEA,

    CONSTRAINT "Sample_pkey" PRIMARY KEY ("shelf","slot")
);

-- CreateTable
CREATE TABLE "Counter" (
    "id" TEXT NOT NULL,
    "value" INTEGER NOT NULL,

    CONSTRAINT "Counter_pkey" PRIMARY KEY ("id")
);
