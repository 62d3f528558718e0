package shapes;

import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Makes and calls classes that the JVM accepts and javac never writes. The arguments name them. */
public final class Shapes implements Opcodes {
    private static void returnArgument(MethodVisitor code) {
        code.visitVarInsn(ILOAD, 1);
        code.visitInsn(IRETURN);
    }

    private static void pad(MethodVisitor code, int bytes) {
        for (int i = 0; i < bytes; i++) code.visitInsn(NOP);
    }

    private static void dropThis(MethodVisitor code) {
        Label next = new Label();
        code.visitJumpInsn(GOTO, next);
        code.visitLabel(next);
        code.visitFrame(F_FULL, 0, null, 0, null);
        code.visitInsn(ICONST_1);
        code.visitInsn(IRETURN);
    }

    private static void overwriteSlots(MethodVisitor code) {
        code.visitInsn(LCONST_1);
        code.visitVarInsn(LSTORE, 0);
        code.visitInsn(ICONST_2);
        code.visitInsn(IRETURN);
    }

    private static void leaveOperands(MethodVisitor code) {
        code.visitInsn(DCONST_1);
        code.visitInsn(ACONST_NULL);
        returnArgument(code);
    }

    private static void subroutine(MethodVisitor code) {
        Label subroutine = new Label();
        code.visitJumpInsn(JSR, subroutine);
        returnArgument(code);
        code.visitLabel(subroutine);
        code.visitVarInsn(ASTORE, 2);
        code.visitIincInsn(1, 1);
        code.visitVarInsn(RET, 2);
    }

    private static void mentionAbsent(MethodVisitor code) {
        Label skip = new Label();
        code.visitVarInsn(ILOAD, 1);
        code.visitJumpInsn(IFNE, skip);
        code.visitMethodInsn(INVOKESTATIC, "absent/Type", "make", "()Labsent/Type;", false);
        code.visitVarInsn(ASTORE, 2);
        code.visitLabel(skip);
        code.visitFrame(F_SAME, 0, null, 0, null);
        returnArgument(code);
    }

    private static void dynamicConstant(MethodVisitor code) {
        String descriptor = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;"
                + "Ljava/lang/Class;)Ljava/lang/Object;";
        Handle bootstrap =
                new Handle(H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps", "getStaticFinal", descriptor, false);
        Object owner = org.objectweb.asm.Type.getType(Integer.class);
        code.visitLdcInsn(new ConstantDynamic("SIZE", "I", bootstrap, owner));
        code.visitInsn(IRETURN);
    }

    /** A branch, at the limit of its reach, over a return. */
    private static void farBranch(MethodVisitor code) {
        Label far = new Label();
        code.visitVarInsn(ILOAD, 1);
        code.visitJumpInsn(IFNE, far);
        pad(code, Short.MAX_VALUE - 5);
        returnArgument(code);
        code.visitLabel(far);
        code.visitFrame(F_SAME, 0, null, 0, null);
        returnArgument(code);
    }

    private static Assembler ofLength(Assembler made, int bytes) {
        return made.body(code -> {
            pad(code, bytes - 2);
            returnArgument(code);
        });
    }

    private static Assembler fullPool(Assembler made) {
        made.body(Shapes::returnArgument).writer.newUTF8("Code");
        for (int i = 0; made.writer.newUTF8("constant" + i) < 65_534; ) i++;
        return made;
    }

    private static Assembler make(String name) {
        Assembler made = new Assembler(name, V1_8);
        switch (name) {
            case "DropsThis": return made.body(Shapes::dropThis);
            case "OverwritesSlots": return made.body(Shapes::overwriteSlots);
            case "LeavesOperands": return made.body(Shapes::leaveOperands);
            case "MentionsAbsent": return made.body(Shapes::mentionAbsent);
            case "Subroutine": return new Assembler(name, V1_4).body(Shapes::subroutine);
            case "DynamicConstant": return new Assembler(name, V11).body(Shapes::dynamicConstant);
            case "FarBranch": return made.body(Shapes::farBranch);
            case "Large": return ofLength(made, 60 * 1024);
            case "Largest": return ofLength(made, 65_535);
            case "AlmostHuge": return ofLength(made, 7999);
            case "FullPool": return fullPool(made);
            case "Unverifiable": return made.body(code -> code.visitInsn(RETURN));
            default: return made.body(Shapes::returnArgument);
        }
    }

    /** With -Dagain=true it then waits for a line of stdin, and calls the same classes again. */
    public static void main(String[] names) throws ReflectiveOperationException, java.io.IOException {
        Assembler[] made = new Assembler[names.length];
        for (int i = 0; i < names.length; i++) {
            made[i] = make(names[i]);
            made[i].call();
        }
        if (Boolean.getBoolean("again")) {
            System.out.println("ready");
            System.in.read();
            for (Assembler again : made) again.call();
            System.in.read();
        }
    }
}
